// Spins under a template's method, a lambda and a function that is local to this file.
#include "spin.h"

namespace
{
OPAQUE void hidden(double milliseconds)
{
	SPIN(milliseconds);
}
} // namespace

namespace physics
{
template <typename T> struct Body {
	OPAQUE void step(T milliseconds) const
	{
		auto once = [milliseconds]() OPAQUE {
			hidden(milliseconds);
			STAY_ON_STACK();
		};
		once();
		STAY_ON_STACK();
	}
};
} // namespace physics

int main(int argc, char **)
{
	physics::Body<int>().step(100 * argc);
	return 0;
}
