/* Passes once through as many kinds of frame as a short run can. */
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OPAQUE __attribute__((noinline))

static volatile long sink;

OPAQUE static void touch(volatile char *memory)
{
	*memory = 1;
}

OPAQUE static long recurse(long depth)
{
	if (depth)
		sink += recurse(depth - 1) * depth;
	return sink;
}

OPAQUE static void grow_frame(size_t size)
{
	touch(alloca(size));
	sink++;
}

OPAQUE static void align_frame(void)
{
	_Alignas(128) char aligned[128];
	touch(aligned);
	sink++;
}

OPAQUE static void grow_and_align_frame(size_t size)
{
	_Alignas(128) char aligned[128];
	touch(aligned);
	touch(alloca(size));
	sink++;
}

OPAQUE static long call_in_tail(long depth)
{
	return recurse(depth + 1);
}

static int compare(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

static void on_signal(int number)
{
	recurse(number & 1);
	sink++;
}

/* Its call is its last instruction, so the return address lies in whatever comes next. */
OPAQUE static _Noreturn void leave(void)
{
	exit(0);
}

int main(int argc, char **argv)
{
	char text[64];
	recurse(argc + 2);
	grow_frame(strlen(argv[0]));
	align_frame();
	grow_and_align_frame(strlen(argv[0]));
	call_in_tail(argc);
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	qsort(text, snprintf(text, sizeof(text), "%d %.2f", argc, argc / 3.0), 1, compare);
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	leave();
}
