/* The Java threads that have been seen, and what each waits for. */
#pragma once

#include "runtimes/jvm/classes.h"

struct java_thread {
	uint32_t tid;
	uint64_t address; /* of its JavaThread */
	uint64_t stack_start, stack_end;
	uint64_t last_java_sp; /* in its last walk */
};

/* The numbers of the values that tell of an object. */
struct object_values {
	uint8_t object, header, mirrored;
};

struct monitor_values {
	uint8_t monitor, owner;
	struct object_values locked;
};

/* Zeroed but for its classes, it is empty. */
struct threads {
	struct classes *classes;
	struct map by_tid;
	struct recipe recipe; /* without a seed; empty until a thread has been seen */
	struct monitor_values entering, awaiting;
	struct object_values blocker;
	uint8_t blocker_owner;
	struct interner type_names;
};

/* `state` is at the thread's innermost frame of generated code, where a register has it. */
void threads_notice(struct threads *threads, uint32_t tid, const struct frame_state *state);
void threads_forget(struct threads *threads, uint32_t tid);
void threads_deinit(struct threads *threads);
enum thread_role thread_role_of(const char *name);
