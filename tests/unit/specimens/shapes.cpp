// The shapes that debug information gives to functions: nested, local, inlined and split in two.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define OPAQUE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

volatile long sink;

namespace geometry
{
template <typename T> struct Grid {
	std::vector<T> cells;

	INLINED T at(size_t index) const
	{
		return cells[index % cells.size()] + sink;
	}

	OPAQUE T sum(size_t count) const
	{
		T total = 0;
		for (size_t i = 0; i < count; i++)
			total += at(i);
		return total;
	}
};

namespace
{
struct Hidden {
	static INLINED void inner(long value)
	{
		sink = sink * value;
	}

	static OPAQUE void outer(long value)
	{
		inner(value);
		if (__builtin_expect(sink == 12345, 0))
			abort();
	}
};
} // namespace
} // namespace geometry

OPAQUE std::string label(int number)
{
	struct Local {
		static OPAQUE int twice(int value)
		{
			return value * 2 + sink;
		}
	};
	return std::to_string(Local::twice(number));
}

int main(int argc, char **)
{
	geometry::Grid<long> grid{std::vector<long>(argc * 40, argc)};
	std::sort(grid.cells.begin(), grid.cells.end(), [](long a, long b) { return a > b; });
	std::map<std::string, long> totals;
	totals[label(argc)] = grid.sum(argc);
	geometry::Hidden::outer(argc);
	return puts(totals.begin()->first.c_str()) < 0;
}
