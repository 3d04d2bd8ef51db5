/* Turns what one guest says of its tasks, frames, marks and locks into events. */
#pragma once

#include "collector/agents/guest.h"

struct open_span {
	struct event event;
	uint32_t depth;	     /* of a task that nests */
	enum span_kind kind; /* of any other */
	uint32_t name, thread;
	struct buffer metadata;
};

typedef VECTOR(struct open_span) open_span_list;

/* Zeroed but for its guest, it is empty. */
struct annotation_log {
	struct guest *guest;
	VECTOR(open_span_list) tasks; /* by thread */
	struct map span_by_key;
	struct map sync_by_address; /* its kind and name */
};

void annotation_log_add(struct annotation_log *log, struct news *news);
/* Writes what is still open. */
void annotation_log_finish(struct annotation_log *log, uint64_t now);
