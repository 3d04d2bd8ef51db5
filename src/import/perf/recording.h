/*
 * What a perf.data says of itself: its events, its machine and its files. The format is that of
 * Linux's tools/perf/Documentation/perf.data-file-format.txt, and of perf_event_open(2).
 */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "import/transcript.h"

/* perf's own, beside the kernel's. */
enum {
	PERF_FILE_FIRST_TYPE = 64,
	PERF_FILE_ATTRIBUTES = 64,
	PERF_FILE_TRACING_DATA = 66,
	PERF_FILE_BUILD_ID = 67,
	PERF_FILE_ROUND = 68,
	PERF_FILE_AUXILIARY_TRACE = 71,
	PERF_FILE_EVENT_UPDATE = 78,
	PERF_FILE_FEATURE = 80,
	PERF_FILE_COMPRESSED = 81,
	PERF_FILE_COMPRESSED_WITH_SIZE = 83,
};

struct perf_record {
	uint32_t type;
	uint16_t flags;
	struct bytes body;
};

struct recorded_event {
	struct perf_event_attr attributes;
	const char *name; /* may be NULL */
	series_id series;
};

struct recording {
	struct transcript *transcript;
	struct bytes data;
	VECTOR(struct recorded_event) events;
	struct map event_by_id; /* indexes + 1 */
	struct interner paths;
	VECTOR(struct bytes) build_ids; /* by the id in `paths` */
	const char *host, *kernel_release;
	enum instruction_set isa;
	bool is_unfinished; /* perf did not get to write its sizes */
	bool lacks_end;
};

MUST_CHECK struct error *recording_open(struct recording *recording, struct transcript *transcript);
void recording_deinit(struct recording *recording);
/* One of perf's own, by which a piped recording tells what a file has in its header. */
void recording_learn(struct recording *recording, struct perf_record record);
/* Empty if it has none. */
struct bytes recording_build_id(const struct recording *recording, const char *path);

/* The cursor fails if no whole one is left. */
static inline struct perf_record take_perf_record(struct cursor *cursor)
{
	struct perf_record record = {take_u32(cursor)};
	record.flags = take_u16(cursor);
	record.body = take_bytes(cursor, take_u16(cursor) - sizeof(struct perf_event_header));
	return record;
}

/* NULL if there is none. */
static inline struct recorded_event *recording_event(const struct recording *recording, uint64_t id)
{
	uint64_t number = map_get(&recording->event_by_id, id);
	return number ? &recording->events.items[number - 1] : NULL;
}
