/* Seven million calls that do next to nothing. Prints the nanoseconds of one. */
#include <stdio.h>
#include <time.h>

static volatile long sink;

static __attribute__((noinline)) long fibonacci(long n)
{
	long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	sink = sum;
	return sum;
}

int main(void)
{
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	fibonacci(32);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n",
	       ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
		       7049155);
	return 0;
}
