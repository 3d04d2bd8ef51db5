/* Spins in a function that is inlined into one that is inlined too. */
#include "spin.h"

static INLINED void innermost(void)
{
	SPIN(100); /* the hot line */
}

static INLINED void middle(void)
{
	innermost();
}

static OPAQUE void outermost(void)
{
	middle();
}

int main(void)
{
	outermost();
	return 0;
}
