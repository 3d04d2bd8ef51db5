// Exceptions inside coroutines that are resumed, in turn, by two threads.
#include <cstdio>
#include <thread>
#include <ucontext.h>

#define KEPT __attribute__((noinline))

static ucontext_t scheduler, fibers[2];
static char stacks[2][1 << 18];
static volatile int caught, tidied;

struct guard {
	~guard()
	{
		tidied = tidied + 1;
	}
};

KEPT void fail_after_yield(int fiber)
{
	guard held;
	swapcontext(&fibers[fiber], &scheduler);
	throw fiber;
}

KEPT void descend(int fiber)
{
	guard held;
	fail_after_yield(fiber);
}

KEPT void live(int fiber)
{
	for (;;) {
		try {
			descend(fiber);
		} catch (int) {
			caught = caught + 1;
		}
	}
}

KEPT void resume(int fiber)
{
	swapcontext(&scheduler, &fibers[fiber]);
}

int main()
{
	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = {stacks[i], 0, sizeof(stacks[i])};
		makecontext(&fibers[i], reinterpret_cast<void (*)()>(live), 1, i);
	}
	for (int round = 0; round < 25; round++) {
		for (int i = 0; i < 2; i++) {
			resume(i);
			std::thread(resume, 1 - i).join();
		}
	}
	printf("%d %d\n", caught, tidied);
}
