/* Stands in for cuda.c where there is no toolkit to build that with. */
#include "agent/devices/devices.h"

EXPORTED int InitializeInjection(void);

int InitializeInjection(void)
{
	devices_tell_problem(
		"The program's use of CUDA was not recorded, as attune was built without "
		"the CUDA toolkit; install that, and build attune afresh",
		0);
	return true;
}
