/*
 * One file of a result, read. Each list is indexed by id, and has a blank item 0. Every id that is
 * handed out has been checked against its list.
 */
#pragma once

#include "base/arena.h"
#include "model/facts.h"
#include "model/names.h"
#include "model/records.h"
#include "store/event_columns.h"
#include "store/store.h"

struct stored_object {
	struct code_object record;
	struct symbol_status symbols;
};

struct stored_file {
	struct source_text source; /* without its text */
	bool has_text;
};

struct stored_function {
	object_id object;
	struct function_description description;
};

struct stored_location {
	uint32_t function, file, line;
};

struct stored_frame {
	struct frame frame;
	uint32_t first_location;
	uint32_t depth; /* 0 until it has been named */
};

struct part {
	struct store *store; /* borrowed */
	struct arena arena;
	struct fact facts[FACT_COUNT]; /* without a key where absent */
	VECTOR(struct process) processes;
	VECTOR(struct thread) threads;
	VECTOR(struct stored_object) objects;
	VECTOR(struct stored_file) files;
	VECTOR(struct stored_function) functions;
	VECTOR(struct stored_location) locations;
	VECTOR(struct stored_frame) frames;
	VECTOR(struct stack) stacks;
	VECTOR(struct series) series;
	VECTOR(struct subject) subjects;
};

typedef VECTOR(struct code_range) code_range_list;

MUST_CHECK struct error *part_load(struct part *part, struct store *store);
/* Only the facts, of a file that need not be copied for that. */
MUST_CHECK struct error *part_load_facts(struct part *part, const char *path);
void part_deinit(struct part *part);
MUST_CHECK struct error *store_has_unnamed_frames(struct store *store, bool *found);
/* Fails if a frame has no name. */
MUST_CHECK struct error *part_check_names(struct part *part);

MUST_CHECK struct error *part_scan_events(const struct part *part, struct event_sink sink);
/* Each sink gets the run of events after that of the one before, if any, and all at once. */
MUST_CHECK struct error *part_scan_events_in_shares(const struct part *part,
						    const struct event_sink *sinks, size_t count);
/* Adds up the events without a duration that each of as many sinks would get, by series and then by
 * thread. */
MUST_CHECK struct error *part_count_instants(const struct part *part, size_t *const *counts,
					     size_t count);
/* Sorted by address. */
MUST_CHECK struct error *part_read_code(const struct part *part, object_id object,
					struct arena *arena, code_range_list *ranges);
MUST_CHECK struct error *part_read_source(const struct part *part, uint32_t file,
					  struct buffer *text);

/* Whether `id` names an item of one of a part's lists. */
#define part_has(list, id) ((id) > 0 && (id) < (list)->count)
