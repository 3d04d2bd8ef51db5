#include "collector/journal.h"

static const struct series descriptions[JOURNAL_SERIES_COUNT] = {
	[JOURNAL_CPU_TIME] = {0, EVENT_SAMPLE, METRIC_CPU_TIME, "CPU time", UNIT_NANOSECONDS},
	[JOURNAL_WAIT_TIME] = {0, EVENT_INTERVAL, METRIC_WAIT_TIME, "Wait time", UNIT_NANOSECONDS},
	[JOURNAL_PREEMPTED_TIME] = {0, EVENT_INTERVAL, METRIC_PREEMPTED_TIME, "Preempted time",
				    UNIT_NANOSECONDS},
	[JOURNAL_MARKS] = {0, EVENT_MARKER, SERIES_MARKS, "Marks", "marks"},
	[JOURNAL_PAUSES] = {0, EVENT_MARKER, SERIES_PAUSES, "Pauses", "pauses"},
	[JOURNAL_GC_PAUSES] = {0, EVENT_MARKER, SERIES_GC_PAUSES, "GC pauses", "pauses"},
	[JOURNAL_ROLES] = {0, EVENT_MARKER, SERIES_ROLES, "Roles", "spans"},
	[JOURNAL_LOCK_WAITS] = {0, EVENT_MARKER, SERIES_LOCK_WAITS, "Waits for locks", "waits"},
	[JOURNAL_IO_TIME] = {0, EVENT_INTERVAL, METRIC_IO_TIME, "I/O time", UNIT_NANOSECONDS},
	[JOURNAL_IO_CALLS] = {0, EVENT_INTERVAL, METRIC_IO_CALLS, "Calls", "calls"},
	[JOURNAL_READ_BYTES] = {0, EVENT_INTERVAL, METRIC_READ_BYTES, "Read", UNIT_BYTES},
	[JOURNAL_WRITTEN_BYTES] = {0, EVENT_INTERVAL, METRIC_WRITTEN_BYTES, "Written", UNIT_BYTES},
	[JOURNAL_TASKS] = {0, EVENT_MARKER, SERIES_TASKS, "Tasks", "tasks"},
	[JOURNAL_FRAMES] = {0, EVENT_MARKER, SERIES_FRAMES, "Frames", "frames"},
	[JOURNAL_NAMED_WAITS] = {0, EVENT_MARKER, SERIES_NAMED_WAITS, "Waits", "waits"},
	[JOURNAL_UNTRACED] = {0, EVENT_MARKER, SERIES_UNTRACED, "Untraced", "functions"},
	[JOURNAL_OPERATIONS] = {0, EVENT_MARKER, SERIES_OPERATIONS, "Operations", "operations"},
	[JOURNAL_DEVICE_WAITS] = {0, EVENT_MARKER, SERIES_DEVICE_WAITS, "Waits for devices",
				  "waits"},
	[JOURNAL_BUILD_TIME] = {0, EVENT_INTERVAL, METRIC_BUILD_TIME, "Building", UNIT_NANOSECONDS,
				SERIES_OF_SUMS},
	[JOURNAL_WALL_TIME] = {0, EVENT_INTERVAL, METRIC_WALL_TIME, "Wall time", UNIT_NANOSECONDS,
			       SERIES_OF_SUMS},
	[JOURNAL_CALLS] = {0, EVENT_INTERVAL, METRIC_CALLS, "Calls", "calls", SERIES_OF_SUMS},
	[JOURNAL_ALLOCATED_BYTES] = {0, EVENT_INTERVAL, METRIC_ALLOCATED_BYTES, "Allocated",
				     UNIT_BYTES, SERIES_OF_SUMS},
	[JOURNAL_ALLOCATIONS] = {0, EVENT_INTERVAL, METRIC_ALLOCATIONS, "Allocations",
				 "allocations", SERIES_OF_SUMS},
	[JOURNAL_FREED_BYTES] = {0, EVENT_INTERVAL, METRIC_FREED_BYTES, "Freed", UNIT_BYTES,
				 SERIES_OF_SUMS},
	[JOURNAL_RETAINED_BYTES] = {0, EVENT_INTERVAL, METRIC_RETAINED_BYTES, "Retained",
				    UNIT_BYTES, SERIES_OF_SUMS},
	[JOURNAL_PEAK_BYTES] = {0, EVENT_INTERVAL, METRIC_PEAK_BYTES, "At peak", UNIT_BYTES,
				SERIES_OF_SUMS},
	[JOURNAL_HELD_BYTES] = {0, EVENT_COUNTER, SERIES_HELD_BYTES, "Held", UNIT_BYTES},
};

void journal_send_series(struct journal *journal, struct series *series)
{
	series->id = series->id ?: ++journal->series_declared;
	capture_write(journal->writer, &(struct record){RECORD_SERIES, .series = *series});
}

void journal_write_event(struct journal *journal, struct event event)
{
	capture_write(journal->writer, &(struct record){RECORD_EVENT, .event = event});
}

series_id journal_declare(struct journal *journal, enum journal_series series)
{
	if (!journal->series[series]) {
		struct series described = descriptions[series];
		journal_send_series(journal, &described);
		journal->series[series] = described.id;
	}
	return journal->series[series];
}

void journal_add_event(struct journal *journal, enum journal_series series, struct event event)
{
	event.series = journal_declare(journal, series);
	journal_write_event(journal, event);
}

subject_id journal_add_subject(struct journal *journal, struct subject subject)
{
	subject.id = ++journal->subjects_declared;
	capture_write(journal->writer, &(struct record){RECORD_SUBJECT, .subject = subject});
	return subject.id;
}
