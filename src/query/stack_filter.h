/* Which stacks a query's focus and its filters of code let through. */
#pragma once

#include "query/function_set.h"
#include "query/path.h"

enum verdict {
	VERDICT_OPEN,
	VERDICT_ADMITTED,
	VERDICT_REJECTED
};

struct stack_filter {
	const struct profile *profile;
	const struct query *query;
	struct function_set focus;
	uint8_t *verdicts; /* by stack; NULL if all are admitted */
	uint8_t *verdicts_by_place;
	step_list path;
	struct arena arena;
};

MUST_CHECK struct error *stack_filter_init(struct stack_filter *filter,
					   const struct profile *profile,
					   const struct query *query);
void stack_filter_deinit(struct stack_filter *filter);
enum verdict stack_filter_judge(struct stack_filter *filter, stack_id stack);
/* After this, several threads may ask at once. */
void stack_filter_judge_all(struct stack_filter *filter);

static inline bool stack_filter_admits(struct stack_filter *filter, stack_id stack)
{
	return !filter->verdicts ||
	       (filter->verdicts[stack] ?: stack_filter_judge(filter, stack)) == VERDICT_ADMITTED;
}
