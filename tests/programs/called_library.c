/* With -DPROGRAM, a program that is linked to it and to nothing else. */
long library_entry(long times);

#ifdef PROGRAM
int main(void)
{
	return library_entry(7) != 22;
}
#else
#include <stdlib.h>

#ifndef NAME
#define NAME in_library
#endif

static volatile long sink;
static void *volatile kept;

static __attribute__((noinline)) void NAME(long x)
{
	sink += x;
	kept = malloc(100);
}

static __attribute__((constructor)) void at_load(void)
{
	sink = 1;
}

long library_entry(long times)
{
	for (long i = 0; i < times; i++)
		NAME(i);
	return sink;
}
#endif
