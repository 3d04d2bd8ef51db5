/* Every tenth order is large. Try: attune report tasks, and --filter task=order --slowest 4 */
#include <stdio.h>

#include "attune.h"

static __attribute__((noinline)) unsigned long price(unsigned long items)
{
	unsigned long sum = 0;
	for (unsigned long item = 0; item < items; item++)
		sum = (sum * 31 + item) % 1000003;
	return sum;
}

int main(void)
{
	attune_pause();
	attune_task_begin("warm-up");
	unsigned long total = price(100000);
	attune_task_end();
	attune_resume();

	attune_mark("open");
	uint64_t day = attune_async_begin("day");
	for (int order = 1; order <= 40; order++) {
		attune_task_begin("order");
		total += price(order % 10 ? 100000 : 5000000);
		attune_task_end();
		attune_counter("backlog", 40.5 - order);
	}
	attune_async_end(day);
	printf("%lu\n", total);
	return 0;
}
