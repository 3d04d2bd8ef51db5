// Exceptions through traced frames: with destructors, rethrown, across a thread, and from the
// library.
#include <cstdio>
#include <future>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#define KEPT __attribute__((noinline))

static volatile long sink;

namespace shop
{
KEPT void tidy()
{
	sink = sink + 1;
}

struct guard {
	~guard()
	{
		tidy();
	}
};

KEPT void fail(int depth)
{
	guard held;
	if (depth == 0)
		throw std::runtime_error("no stock of item " + std::to_string(sink));
	if (depth > 0)
		fail(depth - 1);
}

KEPT void pass_on(int depth)
{
	try {
		fail(depth);
	} catch (const std::exception &) {
		throw;
	}
}

KEPT void recover()
{
	sink = sink + 2;
}

KEPT size_t attempt(int depth)
{
	size_t length = 0;
	try {
		pass_on(depth);
	} catch (const std::runtime_error &error) {
		length = std::string(error.what()).size();
	}
	recover();
	return length;
}

KEPT std::vector<long> *hoard()
{
	return new std::vector<long>(1000, long{sink});
}
} // namespace shop

int main()
{
	size_t total = 0;
	for (int i = 0; i < 100; i++)
		total += shop::attempt(2);
	try {
		total += std::map<int, size_t>().at(1);
	} catch (const std::out_of_range &error) {
		puts(error.what());
	}
	try {
		std::async(std::launch::async, shop::fail, 0).get();
	} catch (const std::exception &error) {
		puts(error.what());
	}
	printf("%zu %zu\n", total, shop::hoard()->size());
}
