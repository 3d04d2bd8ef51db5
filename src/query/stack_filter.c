#include "query/stack_filter.h"

#include "query/keys.h"

struct error *stack_filter_init(struct stack_filter *filter, const struct profile *profile,
				const struct query *query)
{
	*filter = (struct stack_filter){profile, query};
	bool is_in_force = query->focus;
	vector_each(given, &query->filters)
		is_in_force |= key_is_of_code(given->key);
	if (is_in_force)
		filter->verdicts = ARENA_NEW(&filter->arena, uint8_t, profile->stacks.count);
	return query->focus
		       ? function_set_named(profile, query->focus, &filter->arena, &filter->focus)
		       : NULL;
}

void stack_filter_deinit(struct stack_filter *filter)
{
	vector_free(&filter->path);
	arena_deinit(&filter->arena);
}

/* A focus on a function holds also where the view hides that function. */
static bool is_in_focus(const struct stack_filter *filter, stack_id stack)
{
	for (struct stack_climb climb = {filter->profile, stack};
	     filter->focus.has && stack_climb_next(&climb);)
		if (filter->focus.has[climb.function])
			return true;
	return !filter->focus.has;
}

enum verdict stack_filter_judge(struct stack_filter *filter, stack_id stack)
{
	bool is_admitted = is_in_focus(filter, stack) &&
			   filters_admit_place(filter->profile, filter->query,
					       leaf_of_stack(filter->profile, filter->query, stack,
							     &filter->path));
	return filter->verdicts[stack] = is_admitted ? VERDICT_ADMITTED : VERDICT_REJECTED;
}
