/*
 * The record of a run: who ran, which code, and the events. The numbers of the enums are stored in
 * captures and results, so they never change. Pointers are borrowed, and an absent text is NULL.
 */
#pragma once

#include "base/bytes.h"
#include "base/file.h"
#include "model/ids.h"
#include "model/sync_kind.h"

/* Sent again, under the same id, when something about it changes. So is a thread. */
struct process {
	process_id id;
	uint32_t pid;
	uint32_t parent_pid;
	const char *name;
	uint64_t start_time;
};

struct thread {
	thread_id id;
	process_id process;
	uint32_t tid;
	const char *name;
	uint64_t start_time;
	uint64_t end_time; /* 0 while it lives */
	thread_id creator; /* the one that started it, or that it was before an exec */
};

enum object_kind {
	OBJECT_NATIVE = 1, /* an executable or library */
	OBJECT_KERNEL = 2, /* its file is /proc/kallsyms, and its build id the boot id */
	OBJECT_VDSO = 3,
	OBJECT_UNREADABLE =
		4,	/* a mapped file that could not be read; addresses are file offsets */
	OBJECT_JIT = 5, /* one compilation of a method */
	OBJECT_INTERPRETED = 6, /* one interpreted method; addresses are bytecode offsets */
	OBJECT_UNKNOWN = 7,	/* code in no known object */
	OBJECT_TRUNCATION = 8,	/* stands as the root of a stack for the frames that are missing */
	OBJECT_KIND_END
};

/* A piece of code that never changes. Code that replaces it at the same address is a new object. */
struct code_object {
	object_id id;
	uint32_t kind;	      /* enum object_kind */
	const char *path;     /* of its file, or of the module that a method belongs to */
	const char *function; /* for an object that is one function */
	const char *problem;  /* why it is unreadable */
	struct bytes build_id;
	struct file_stamp stamp;
	uint32_t owner; /* of its file */
	/* Where the paths of a process in a container start, while it lives. Not stored. */
	const char *root;
};

static inline bool code_object_is_sound(const struct code_object *object)
{
	bool has_file = object->kind <= OBJECT_UNREADABLE;
	return object->kind > 0 && object->kind < OBJECT_KIND_END &&
	       (has_file ? object->path : object->function);
}

/* The address of a caller lies inside its call instruction, so no reader has to adjust it. */
struct frame {
	object_id object;
	struct image_addr address;
};

/* A stack is its innermost frame and the stack of that frame's callers. */
struct stack {
	stack_id callers;
	frame_id frame;
};

enum event_shape {
	EVENT_SAMPLE = 1,   /* `value` is its weight */
	EVENT_INTERVAL = 2, /* `value` is spread evenly over `duration` */
	EVENT_COUNTER = 3,  /* `value` is a reading */
	EVENT_MARKER = 4,
	EVENT_SHAPE_END
};

/* The events of one metric, such as cpu_time or wait_time. */
struct series {
	series_id id;
	uint32_t shape; /* enum event_shape */
	const char *key;
	const char *title;
	const char *unit; /* UNIT_NANOSECONDS, or the plural of what is counted */
};

static inline bool series_is_sound(const struct series *series)
{
	return series->shape > 0 && series->shape < EVENT_SHAPE_END && series->key &&
	       series->title && series->unit;
}

#define UNIT_NANOSECONDS "ns"
#define METRIC_CPU_TIME "cpu_time"
#define METRIC_WAIT_TIME "wait_time"
#define METRIC_PREEMPTED_TIME "preempted_time"
#define SERIES_MARKS "marks"
#define SERIES_PAUSES "pauses" /* markers that last as long as the pause */
#define SUBJECT_SYNC_OBJECT "sync_object"

/* What an event is about, other than code: the lock of a wait, say. */
struct subject {
	subject_id id;
	const char *kind; /* the key that groups by it: sync_object, task or kernel */
	const char *name; /* a sync object may have none */

	/* Of a sync object. */
	uint32_t sync_kind; /* as far as the system call tells it; the stack may tell more */
	frame_id variable;  /* its place in the data of a code object, if it is a global */
	uint64_t identity;  /* its address in the process, or its inode; 0 if it has neither */
};

static inline bool subject_is_sound(const struct subject *subject)
{
	return subject->kind && subject->sync_kind < SYNC_KIND_COUNT;
}

/* A long wait is stored in pieces, so that a run that is cut off still has it. */
enum event_flag {
	EVENT_CONTINUED = 1, /* from the piece before */
	EVENT_UNFINISHED = 2,
	EVENT_ESTIMATED = 4,  /* its stack is that of a similar event */
	EVENT_DEADLOCKED = 8, /* its peer holds what it waits for, and is deadlocked too */
	EVENT_FOUND = 16,     /* it began before the collection did, or in a pause */
};

struct event {
	uint64_t time;
	uint64_t duration;
	uint64_t value;
	series_id series;
	thread_id thread;
	stack_id stack;
	subject_id subject;
	uint32_t cpu;

	/* Of a wait. */
	uint32_t flags;
	thread_id peer; /* the thread that ended it or, failing that, the one that held the lock */
	stack_id peer_stack;
	uint64_t delay; /* how long before its end the thread was woken */
};
