/* Computes a little and swaps a message with its neighbours, for a second. */
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank, count;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &count);
	double edge = 0, end = MPI_Wtime() + 1;
	for (int goes_on = 1; goes_on;) {
		for (volatile int step = 0; step < 200000; step++)
			edge += step;
		MPI_Sendrecv_replace(&edge, 1, MPI_DOUBLE, (rank + 1) % count, 0,
				     (rank + count - 1) % count, 0, MPI_COMM_WORLD,
				     MPI_STATUS_IGNORE);
		goes_on = MPI_Wtime() < end;
		MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
