/* Usage: split FIRST SECOND THIRD, the milliseconds for three lines. Prints its CPU seconds. */
#include <unistd.h>

#include "spin.h"

enum {
	ROUNDS = 4
};

static OPAQUE void two_lines(double first, double second)
{
	SPIN(first);  /* the first line */
	SPIN(second); /* the second line */
}

static OPAQUE void one_line(double third)
{
	SPIN(third); /* the third line */
}

static OPAQUE void sleeps(void)
{
	usleep(10000);
	STAY_ON_STACK();
}

int main(int argc, char **argv)
{
	for (int round = 0; round < ROUNDS && argc == 4; round++) {
		two_lines(strtod(argv[1], NULL) / ROUNDS, strtod(argv[2], NULL) / ROUNDS);
		one_line(strtod(argv[3], NULL) / ROUNDS);
		sleeps();
	}
	printf("%f\n", cpu_milliseconds() / 1e3);
	return argc != 4;
}
