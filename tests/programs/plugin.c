/* A library for plugin_host.c. -DWORK=NAME names the function that spins. */
#include "spin.h"

void run(double milliseconds);

static OPAQUE void WORK(double milliseconds)
{
	SPIN(milliseconds);
}

void run(double milliseconds)
{
	WORK(milliseconds);
	STAY_ON_STACK();
}
