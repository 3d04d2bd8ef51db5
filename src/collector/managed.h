/* Finds the managed runtimes of processes, keeps them up to date, and writes what they tell. */
#pragma once

#include "collector/subjects.h"
#include "collector/unwinder.h"

/* It borrows all that it points to. */
struct managed {
	struct journal *journal;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct engine *engine;
	bool records_waits, may_write;
	uint64_t resumed_at, paused_at; /* what a runtime tells of other times is dropped */
	uint32_t script_serials;
	const char *unread_language; /* of a script whose frames the engine cannot read, or NULL */
	VECTOR(struct hosted_runtime *) runtimes;
	struct subjects pause_subjects;
};

void managed_deinit(struct managed *managed);
/* After the last drain: has the runtimes tell the rest, and undo what they have written. */
void managed_finish(struct managed *managed);
/* These two after the tasks have. */
void managed_hear_of_fork(struct managed *managed, const struct task_news *news);
void managed_hear_of_mapping(struct managed *managed, const struct mapping_news *news,
			     struct mapped_object *object);
/* Of JIT code that a process has listed for us. Returns whether that is read. */
bool managed_hear_of_list(struct managed *managed, const struct runtime_ops *ops,
			  const struct mapping_news *news, struct mapped_object *list);
/* Before the tasks do. */
void managed_hear_of_task(struct managed *managed, const struct task_news *news);
/* Right before a drain. Returns when it wants the next one. */
uint64_t managed_update(struct managed *managed);
