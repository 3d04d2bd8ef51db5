/* Parallel regions with known faults, for two threads. Prints what its own clock saw. */
#include <omp.h>

#include "spin.h"

static double work_time;

/* Two regions end in a jump to it, so it does not tell them apart. */
static KEPT void work(double milliseconds)
{
	double start = omp_get_wtime();
	SPIN(milliseconds);
#pragma omp atomic
	work_time += omp_get_wtime() - start;
}

static KEPT void uneven(void)
{
#pragma omp parallel /* the uneven region */
	work(omp_get_thread_num() ? 100 : 20);
	STAY_ON_STACK();
}

static KEPT void even(void)
{
#pragma omp parallel
	work(50);
	STAY_ON_STACK();
}

static KEPT void locked(void)
{
#pragma omp parallel
	for (int turn = 0; turn < 5; turn++) {
#pragma omp critical
		work(8);
	}
	STAY_ON_STACK();
}

static KEPT void alone(void)
{
	SPIN(200);
}

static void report(const char *name, void (*region)(void))
{
	double start = omp_get_wtime();
	work_time = 0;
	for (int round = 0; round < 3; round++)
		region();
	double elapsed = omp_get_wtime() - start;
	printf("%s %f\n%s_gain %f\n", name, elapsed, name, elapsed - work_time / 2);
}

int main(void)
{
	omp_set_num_threads(2);
	double start = omp_get_wtime();
	alone();
	printf("serial %f\n", omp_get_wtime() - start);
	report("uneven", uneven);
	report("even", even);
	report("locked", locked);
	return 0;
}
