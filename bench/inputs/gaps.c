/*
 * Usage: gaps KILOBYTES. Reads the clock under a stack of that depth, and prints the percentage of
 * the time in which it was interrupted. Longer gaps are left out: they are other programs, or the
 * hypervisor.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	SHORTEST_GAP = 500,
	LONGEST_GAP = 300000,
	LENGTH = 1000000000,
};

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
	size_t size = (argc > 1 ? strtoul(argv[1], NULL, 10) : 1) * 1000;
	volatile char stack[size];
	for (size_t i = 0; i < size; i++)
		stack[i] = 1;
	long ran = 0, lost = 0;
	for (long last = now(), next; ran + lost < LENGTH; last = next) {
		next = now();
		if (next - last < LONGEST_GAP)
			*(next - last < SHORTEST_GAP ? &ran : &lost) += next - last;
	}
	printf("%f\n", 100.0 * lost / (ran + lost));
	return !stack[0];
}
