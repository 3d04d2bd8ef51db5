/* Events as they are stored, by column, so that a reader pays only for the fields that it uses. */
#pragma once

#include "model/records.h"
#include "store/columns.h"

enum {
	EVENTS_PER_BATCH = 128 /* they stay in the nearest cache */
};

struct event_columns {
	size_t count;
	uint64_t columns[EVENT_LEAD + 1][EVENTS_PER_BATCH];
};

static inline struct event event_in_batch(const struct event_columns *batch, size_t i)
{
	return (struct event){
		.time = batch->columns[EVENT_TIME][i],
		.duration = batch->columns[EVENT_DURATION][i],
		.value = batch->columns[EVENT_VALUE][i],
		.series = batch->columns[EVENT_SERIES][i],
		.thread = batch->columns[EVENT_THREAD][i],
		.stack = batch->columns[EVENT_STACK][i],
		.subject = batch->columns[EVENT_SUBJECT][i],
		.cpu = batch->columns[EVENT_CPU][i],
		.flags = batch->columns[EVENT_FLAGS][i],
		.peer = batch->columns[EVENT_PEER][i],
		.peer_stack = batch->columns[EVENT_PEER_STACK][i],
		.delay = batch->columns[EVENT_DELAY][i],
		.lead = batch->columns[EVENT_LEAD][i],
	};
}

struct event_sink {
	void *context;
	void (*accept)(void *context, const struct event_columns *batch);
};
