#include "collector/agents/device_clock.h"

static bool is_before(uint64_t a, uint64_t b)
{
	return (int64_t)(a - b) < 0;
}

static void adjust(struct device_clock *clock, struct device_times own, struct host_call call,
		   uint64_t noticed)
{
	bool is_queued = own.queued && own.queued <= own.start;
	uint64_t least = call.start - (is_queued ? own.queued : own.start),
		 most = noticed - own.end;
	if (is_queued && is_before(call.end - own.queued, most))
		most = call.end - own.queued;
	if (!clock->is_set)
		clock->offset = is_queued ? least : most;
	if (is_before(clock->offset, least))
		clock->offset = least;
	if (is_before(most, clock->offset))
		clock->offset = most;
	clock->is_set = true;
}

struct device_times device_clock_convert(struct device_clock *clock, struct device_times own,
					 struct host_call call, uint64_t noticed)
{
	adjust(clock, own, call, noticed);
	uint64_t offset = clock->offset;
	/* A correction must not make two commands seem to overlap. */
	if (own.start >= clock->last_own_end && is_before(own.start + offset, clock->last_end))
		offset = clock->last_end - own.start;
	if (own.end >= clock->last_own_end) {
		clock->last_own_end = own.end;
		clock->last_end = own.end + offset;
	}
	return (struct device_times){
		own.queued && own.queued <= own.start ? own.queued + clock->offset : 0,
		own.submitted ? own.submitted + offset : 0, own.start + offset, own.end + offset};
}
