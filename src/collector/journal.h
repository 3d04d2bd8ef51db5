/* Writes events, and declares the series and subjects that they belong to. */
#pragma once

#include "capture/writer.h"

enum journal_series {
	JOURNAL_CPU_TIME,
	JOURNAL_WAIT_TIME,
	JOURNAL_PREEMPTED_TIME,
	JOURNAL_MARKS,
	JOURNAL_PAUSES,
	JOURNAL_GC_PAUSES,
	JOURNAL_ROLES,
	JOURNAL_LOCK_WAITS,
	JOURNAL_IO_TIME,
	JOURNAL_IO_CALLS,
	JOURNAL_READ_BYTES,
	JOURNAL_WRITTEN_BYTES,
	JOURNAL_TASKS,
	JOURNAL_FRAMES,
	JOURNAL_NAMED_WAITS,
	JOURNAL_UNTRACED,
	JOURNAL_OPERATIONS,
	JOURNAL_DEVICE_WAITS,
	JOURNAL_BUILD_TIME,
	JOURNAL_WALL_TIME,
	JOURNAL_CALLS,
	JOURNAL_ALLOCATED_BYTES,
	JOURNAL_ALLOCATIONS,
	JOURNAL_FREED_BYTES,
	JOURNAL_RETAINED_BYTES,
	JOURNAL_PEAK_BYTES,
	JOURNAL_HELD_BYTES,
	JOURNAL_SERIES_COUNT
};

/* Zeroed but for its writer, it is ready. */
struct journal {
	struct capture_writer *writer;
	series_id series[JOURNAL_SERIES_COUNT];
	series_id series_declared;
	subject_id subjects_declared;
};

/* A series exists from this call, or from its first event. */
series_id journal_declare(struct journal *journal, enum journal_series series);
void journal_add_event(struct journal *journal, enum journal_series series, struct event event);
subject_id journal_add_subject(struct journal *journal, struct subject subject);

/* For other series than these. It is given an id if it has none, and may be sent again. */
void journal_send_series(struct journal *journal, struct series *series);
void journal_write_event(struct journal *journal, struct event event);
