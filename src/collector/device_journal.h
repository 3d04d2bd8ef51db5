/* Writes what devices did, and what the host did about them, whichever runtime has told it. */
#pragma once

#include "collector/subjects.h"
#include "collector/unwinder.h"
#include "model/device_work.h"

struct named_work {
	subject_id subject;
	frame_id frame;
};

/* Zeroed but for the two that it borrows, it is ready. */
struct device_journal {
	struct journal *journal;
	struct unwinder *unwinder;
	struct subjects subjects;
	struct interner names;
	VECTOR(struct named_work) works; /* by name */
	struct map sync_by_queue;
};

/* All but the times of an operation. */
struct device_command {
	struct named_work work;
	bool is_transfer;
	uint64_t size; /* the bytes of a transfer; for a kernel, from device_journal_sizes or 0 */
	subject_id queue;
};

struct host_call {
	uint64_t start, end;
	thread_id thread;
	stack_id stack;
};

/* In order. The end is 0 if only the first is known. */
struct device_times {
	uint64_t queued, submitted, start, end;
};

void device_journal_deinit(struct device_journal *devices);

subject_id device_journal_queue(struct device_journal *devices, const char *device,
				const char *queue);
/* `name` is a kernel's, perhaps mangled, or NULL. */
struct named_work device_journal_work(struct device_journal *devices, enum device_work kind,
				      const char *name);
/* Both have three, and 0 where there are fewer dimensions. */
subject_id device_journal_sizes(struct device_journal *devices, const uint64_t *all_items,
				const uint64_t *group_items);

/* Its stack is that of the call, and then a frame with its own name. */
void device_journal_add_operation(struct device_journal *devices, struct device_command command,
				  struct host_call call, struct device_times times);
/* `queue` is 0 if it may be for any. */
void device_journal_add_wait(struct device_journal *devices, struct host_call call,
			     subject_id queue);
void device_journal_add_build(struct device_journal *devices, struct host_call call);
