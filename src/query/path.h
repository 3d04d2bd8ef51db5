/* A stack as a query sees it: with or without inlined functions, system code and recursion. */
#pragma once

#include "query/profile.h"
#include "query/query.h"

struct step {
	uint32_t place;
	frame_id frame;
};

/* Root first, and never empty. It is reused from stack to stack. */
typedef VECTOR(struct step) step_list;

/* The last stack that was asked for, whose callers the next mostly shares. */
struct recent_path {
	step_list steps;
	VECTOR(stack_id) stacks; /* that of each step */
	size_t shared;		 /* steps that the last two paths are known to have in common */
};

void recent_path_deinit(struct recent_path *recent);

/* With a `recent` of its own, any thread may call it. The path lies in that, or in `scratch`. */
const step_list *path_after(struct recent_path *recent, const struct profile *profile,
			    const struct query *query, stack_id stack, step_list *scratch);
/* The same, with recursion folded if the query asks for that. */
const step_list *folded_path_after(struct recent_path *recent, const struct profile *profile,
				   const struct query *query, stack_id stack, step_list *scratch);
void path_of_stack(const struct profile *profile, const struct query *query, stack_id stack,
		   step_list *path);
/* The place of its last step. `scratch` is left with any contents. */
uint32_t leaf_of_stack(struct recent_path *recent, const struct profile *profile,
		       const struct query *query, stack_id stack, step_list *scratch);
/* Where a function comes again, drops the steps since it first came. The last step stays. */
void path_fold_recursion(const struct profile *profile, step_list *path);

static inline uint32_t step_function(const struct profile *profile, const struct step *step)
{
	return profile->places.items[step->place].function;
}

static inline enum code_kind step_code_kind(const struct profile *profile, const struct step *step)
{
	return profile->places.items[step->place].kind;
}

const char *code_kind_name(enum code_kind kind);
