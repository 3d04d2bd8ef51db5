/* Usage: ranks MILLISECONDS... Each rank computes for its own time, in five steps. */
#include <mpi.h>

#include "spin.h"

enum {
	STEPS = 5
};

static double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static KEPT void exchange(void)
{
	int own = 1, sum;
	MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	STAY_ON_STACK();
}

/* Prints the seconds that it spent in MPI. */
int main(int argc, char **argv)
{
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	double in_mpi = 0;
	for (int step = 0; step < STEPS && rank + 1 < argc; step++) {
		SPIN(strtod(argv[rank + 1], NULL) / STEPS);
		in_mpi -= seconds_now();
		exchange();
		in_mpi += seconds_now();
	}
	printf("%d %f\n", rank, in_mpi);
	return MPI_Finalize();
}
