/* The events of Microsoft-Windows-DotNETRuntime that are read, and of its rundown provider. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"

/* A rundown's have other ids, and are given these. */
#define CLR_EVENTS(X)              \
	X(GC_START, 1, 0)          \
	X(RESTART_END, 3, 0)       \
	X(SUSPEND_BEGIN, 9, 0)     \
	X(CONTENTION_START, 81, 0) \
	X(CONTENTION_STOP, 91, 0)  \
	X(METHOD_LOAD, 143, 144)   \
	X(JITTING_STARTED, 145, 0) \
	X(MODULE_LOAD, 152, 154)   \
	X(ASSEMBLY_LOAD, 154, 156) \
	X(IL_MAP, 190, 150)

enum clr_event_id {
#define X(name, id, rundown_id) CLR_##name = (id),
	CLR_EVENTS(X)
#undef X
	CLR_SESSION_END = 255, /* EventPipe's own ProcessInfo */
};

struct clr_event {
	enum clr_event_id id;
	bool is_of_rundown; /* which lists what there is, and does not say since when */
	uint32_t tid;	    /* in the process's own PID namespace */
	uint64_t time;
	struct bytes payload;
};

/* A zeroed batch is empty. */
struct event_batch {
	VECTOR(struct clr_event) events;
	struct arena payloads;
	size_t size;
};

void event_batch_add(struct event_batch *batch, struct clr_event event);
void event_batch_deinit(struct event_batch *batch);

/* Takes a string of UTF-16 with its NUL, and appends it as UTF-8. `out` may be NULL. */
void take_wide_text(struct cursor *cursor, struct buffer *out);
