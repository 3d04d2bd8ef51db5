/* Joins what one guest gave its devices to do with what became of it. */
#pragma once

#include "collector/agents/device_clock.h"
#include "collector/agents/told_stack.h"

struct logged_queue {
	subject_id subject;
	struct device_clock *clock;
};

/* Zeroed but for its guest, it is empty. */
struct device_log {
	struct guest *guest;
	VECTOR(struct told_stack) stacks; /* by thread */
	/* CUDA does not say when a call's work is all told, so the older half is forgotten. */
	struct map issues, older_issues; /* by key */
	uint64_t newest_done;		 /* the instant of its call */
	struct interner queue_keys;
	VECTOR(struct logged_queue) queues; /* by key */
	struct map clock_by_device;
};

void device_log_add(struct device_log *log, struct news *news);
/* Writes what has not finished. */
void device_log_finish(struct device_log *log);
