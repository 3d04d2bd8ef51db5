/* Usage: steady KILOBYTES. Does a fixed amount of work under a stack of that depth. */
#include <stdlib.h>

static __attribute__((noinline)) void work(void)
{
	for (long turn = 0; turn < 1000000000; turn++)
		__asm__ volatile("imul %%eax, %%eax" ::: "eax");
}

static __attribute__((noinline)) void descend(long bytes)
{
	char frame[240] = {0};
	__asm__ volatile("" ::"r"(frame) : "memory");
	if (bytes > 0)
		descend(bytes - 256);
	else
		work();
	__asm__ volatile("" ::"r"(frame) : "memory");
}

int main(int argc, char **argv)
{
	descend(argc > 1 ? strtol(argv[1], NULL, 10) * 1000 : 0);
	return 0;
}
