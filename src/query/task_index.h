/* The tasks and frames that a program has annotated, and which of them each instant belongs to. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "model/records.h"

struct profile;

enum instance_kind {
	INSTANCE_OF_TASK,
	INSTANCE_OF_FRAME,
	INSTANCE_OF_WAIT, /* for a sync object that the program has named */
	INSTANCE_KIND_COUNT
};

/* A name, with those of the tasks or frames around it. Nest 0 is outside all. */
struct nest {
	subject_id name;
	uint32_t outer;
};

struct instance {
	const struct event *event;
	uint32_t outer; /* an index + 1, of an earlier one */
	uint32_t nest;
	subject_id metadata;
	uint32_t kind; /* enum instance_kind */
};

/* From `start` until the next, this is the innermost. */
struct cover {
	uint64_t start;
	uint32_t instance; /* an index + 1; 0 for none */
};

typedef VECTOR(struct cover) cover_list;

struct task_index {
	VECTOR(struct instance) instances; /* in order of their starts */
	VECTOR(struct nest) nests;
	struct map nest_by_pair;
	VECTOR(uint32_t) nest_by_subject;
	/* Tasks cover their thread, and frames their process. */
	VECTOR(cover_list) covers[INSTANCE_OF_WAIT];
};

void task_index_read(struct profile *profile);
void task_index_deinit(struct task_index *index);
const char *instance_kind_name(enum instance_kind kind);
/* INSTANCE_KIND_COUNT if the series has none. */
enum instance_kind instance_kind_of(const struct series *series);

static inline uint64_t instance_end(const struct instance *instance)
{
	return instance->event->time + instance->event->duration;
}

static inline subject_id instance_name(const struct task_index *index,
				       const struct instance *instance)
{
	return index->nests.items[instance->nest].name;
}
