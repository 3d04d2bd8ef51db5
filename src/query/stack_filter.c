#include "query/stack_filter.h"

#include "query/keys.h"

struct error *stack_filter_init(struct stack_filter *filter, const struct profile *profile,
				const struct query *query)
{
	*filter = (struct stack_filter){profile, query};
	bool is_in_force = query->focus;
	vector_each(given, &query->filters)
		is_in_force |= key_is_of_code(given->key);
	if (is_in_force) {
		filter->verdicts = ARENA_NEW(&filter->arena, uint8_t, profile->stacks.count);
		filter->verdicts_by_place =
			ARENA_NEW(&filter->arena, uint8_t, profile->places.count);
	}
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
	uint32_t leaf = leaf_of_stack(filter->profile->recent_path, filter->profile, filter->query,
				      stack, &filter->path);
	uint8_t *of_leaf = &filter->verdicts_by_place[leaf];
	if (!*of_leaf)
		*of_leaf = filters_admit_place(filter->profile, filter->query, leaf)
				   ? VERDICT_ADMITTED
				   : VERDICT_REJECTED;
	bool is_admitted = *of_leaf == VERDICT_ADMITTED && is_in_focus(filter, stack);
	return filter->verdicts[stack] = is_admitted ? VERDICT_ADMITTED : VERDICT_REJECTED;
}

void stack_filter_judge_all(struct stack_filter *filter)
{
	for (stack_id stack = 0; filter->verdicts && stack < filter->profile->stacks.count; stack++)
		stack_filter_judge(filter, stack);
}
