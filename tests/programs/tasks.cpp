// Hands TBB too little work at a time, so its other thread keeps looking for more.
#include <tbb/global_control.h>
#include <tbb/task_group.h>

#include "spin.h"

int main()
{
	tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
	tbb::task_group group;
	double work = 0;
	for (int round = 0; round < 2000; round++) {
		group.run([&work] {
			double before = cpu_milliseconds();
			SPIN_FINELY(0.25);
			work += cpu_milliseconds() - before;
		});
		group.wait();
	}
	printf("work %f\n", work / 1000);
}
