/* What each thread did in each column of a window. Instants are on the profile's clock. */
#pragma once

#include "query/timeline.h"
#include "query/window.h"

#define LAYERS(X) X(running) X(spinning) X(preempted) X(waiting) X(idle) X(critical)

enum layer {
#define X(name) LAYER_##name,
	LAYERS(X)
#undef X
	LAYER_COUNT
};

/* The heading of a process, or one of its threads. */
struct thread_row {
	process_id process;
	thread_id thread;
	struct strip layers[LAYER_COUNT]; /* only for the threads that are drawn */
	bool is_of_runtime;		  /* these come last: they are many, and mostly idle */
};

struct wake {
	uint64_t time;
	uint32_t waker_row, row;
	bool is_inferred;
};

struct thread_rows {
	VECTOR(struct thread_row) rows; /* of all processes that the query admits */
	uint32_t *row_by_thread;	/* indexes + 1 */
	struct strip cpu_time;		/* of the threads that it admits */
	VECTOR(struct wake) wakes;	/* of the drawn waits that are wide enough to see */
	struct arena arena;
};

/* Draws `count` rows from the `first` on. */
void thread_rows_init(struct thread_rows *rows, struct window *window, size_t first, size_t count);
void thread_rows_deinit(struct thread_rows *rows);

/* What a thread did at an instant. Without waits, that is known only where it was sampled. */
struct moment {
	enum layer layer; /* LAYER_COUNT if nothing is known */
	uint64_t start, end;
	stack_id stack;
	const struct segment *segment; /* NULL without waits */
};

/* A sample up to `tolerance` away will do. */
struct moment moment_of(const struct profile *profile, thread_id thread, uint64_t instant,
			uint64_t tolerance);
const char *layer_name(enum layer layer);
