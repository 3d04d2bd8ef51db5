/* What devices did, and when the host waited for them. Times are instants on the profile's clock.
 */
#pragma once

#include "base/vector.h"
#include "model/records.h"

struct profile;

struct device {
	const char *name;
};

struct device_queue {
	const char *name; /* with its device's */
	uint32_t device;
	process_id process;
};

/* A kernel or a transfer. */
struct operation {
	uint64_t queued, submitted, start, end;
	uint64_t bytes;
	stack_id stack; /* its own frame, below the call that issued it */
	thread_id thread;
	subject_id name, sizes;
	uint32_t queue;
	bool is_transfer, is_untimed;
	bool is_critical;
};

struct device_wait {
	uint64_t start, end;
	stack_id stack;
	uint32_t queue; /* 0 if it may be for any */
};

typedef VECTOR(struct device_wait) device_wait_list;

struct ending {
	uint64_t time;
	struct operation *operation;
};

struct device_index {
	VECTOR(struct device) devices; /* these two have a blank item 0 */
	VECTOR(struct device_queue) queues;
	VECTOR(struct operation) operations; /* by their starts */
	VECTOR(struct ending) endings;	     /* in order */
	VECTOR(device_wait_list) waits;	     /* by thread, each in order */
	bool *has_issued;		     /* by thread */
};

/* Takes the events out of the profile's index. */
void device_index_read(struct profile *profile);
void device_index_deinit(struct device_index *index);

/* The thread's last that began before `instant`, or NULL. */
const struct device_wait *device_wait_before(const struct profile *profile, thread_id thread,
					     uint64_t instant);
/* The last that the wait can have been for, of those that had ended by `instant`; or NULL. */
struct operation *operation_awaited(const struct profile *profile, thread_id thread,
				    const struct device_wait *wait, uint64_t instant);
/* The last to leave its device while it was in its queue, or NULL. */
struct operation *operation_ahead_of(const struct profile *profile,
				     const struct operation *operation);
/* The last of the thread's process to start before `instant`, if it had not ended then; or NULL. */
struct operation *operation_under_way(const struct profile *profile, thread_id thread,
				      uint64_t instant);
