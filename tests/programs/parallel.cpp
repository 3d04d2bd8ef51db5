// Loops that TBB and OpenMP describe through ITT by themselves.
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include "spin.h"

static OPAQUE void in_openmp()
{
	SPIN_FINELY(2);
}

static OPAQUE void in_tbb()
{
	SPIN_FINELY(2);
}

int main()
{
	for (int round = 0; round < 20; round++) {
#pragma omp parallel num_threads(2) /* the region */
		in_openmp();
	}
	tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
	tbb::parallel_for(0, 100, [](int) { in_tbb(); });
}
