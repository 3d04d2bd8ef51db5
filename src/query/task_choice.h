/* Which instances of tasks and frames a query lets through. */
#pragma once

#include "query/keys.h"

struct task_choice {
	const struct profile *profile;
	const struct query *query;
	enum instance_kind kind; /* that --slowest is about */
	bool *is_slow; /* by index + 1, and also for those inside; NULL without --slowest */
};

/* A time in which one thread stays in the same task and frame. */
struct task_stretch {
	uint64_t end;
	uint32_t task, frame; /* nests */
	bool is_chosen;
};

void task_choice_init(struct task_choice *choice, const struct profile *profile,
		      const struct query *query);
void task_choice_deinit(struct task_choice *choice);

struct task_stretch stretch_at(const struct task_choice *choice, thread_id thread,
			       uint64_t instant);
struct context context_of_instance(const struct task_choice *choice,
				   const struct instance *instance);
/* By all that a query can say of it. It counts whole, in the range of time in which it starts. */
bool task_choice_admits(const struct task_choice *choice, const struct instance *instance);
/* Whether a filter asks for it by its own name, or else none asks for any. */
bool task_choice_names(const struct task_choice *choice, const struct instance *instance);
