/* Reads an EventPipe stream, in version 4 or 5 of the NetTrace format, as it arrives. */
#pragma once

#include "base/map.h"
#include "runtimes/dotnet/events.h"

/* A zeroed stream is at its start. */
struct nettrace {
	struct buffer unread; /* the caller appends to it */
	uint64_t position;    /* of that */
	struct map id_by_metadata, sequence_by_thread;
	uint64_t frequency; /* of its clock, which is ours but for that */
	uint64_t lost_events;
	bool has_ended, is_damaged;
};

/* Adds the events of interest from each block that is whole by now. */
void nettrace_read(struct nettrace *stream, struct event_batch *batch);
void nettrace_deinit(struct nettrace *stream);
