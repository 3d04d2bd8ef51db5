/*
 * Usage: gaps KILOBYTES. Reads the clock under a stack of that depth, and prints the percentage of
 * the time in which it was interrupted. Other programs and the hypervisor only ever add to that, so
 * it is the lower quartile of short windows, without long gaps.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	SHORTEST_GAP = 500,
	LONGEST_GAP = 300000,
	WINDOW = 20000000,
	WINDOWS = 50,
};

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static double percent_lost(void)
{
	long ran = 0, lost = 0;
	for (long last = now(), next; ran + lost < WINDOW; last = next) {
		next = now();
		if (next - last < LONGEST_GAP)
			*(next - last < SHORTEST_GAP ? &ran : &lost) += next - last;
	}
	return 100.0 * lost / (ran + lost);
}

static int by_size(const void *left, const void *right)
{
	const double *a = left, *b = right;
	return (*a > *b) - (*a < *b);
}

int main(int argc, char **argv)
{
	size_t size = (argc > 1 ? strtoul(argv[1], NULL, 10) : 1) * 1000;
	volatile char stack[size];
	for (size_t i = 0; i < size; i++)
		stack[i] = 1;
	double shares[WINDOWS];
	for (int window = 0; window < WINDOWS; window++)
		shares[window] = percent_lost();
	qsort(shares, WINDOWS, sizeof(*shares), by_size);
	printf("%f\n", shares[WINDOWS / 4]);
	return !stack[0];
}
