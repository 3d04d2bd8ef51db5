/* A parallel loop whose later rows are longer, split evenly by rows. */
#include "spin.h"

static OPAQUE void triangle_row(int row)
{
	SPIN(row);
}

int main(void)
{
	double work = 0;
	for (int round = 0; round < 3; round++) {
#pragma omp parallel for schedule(static) reduction(+ : work)
		for (int row = 0; row < 20; row++) {
			double before = cpu_milliseconds();
			triangle_row(row);
			work += cpu_milliseconds() - before;
		}
	}
	printf("work %f\n", work / 1000);
}
