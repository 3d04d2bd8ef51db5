#include "query/window.h"

#include "query/keys.h"

struct error *window_init(struct window *window, const struct profile *profile,
			  const struct query *query, uint32_t columns)
{
	uint64_t begin = profile->start_time + MAX(query->begin, profile->kept_from);
	uint64_t end = query->end ? profile->start_time + query->end : profile->end_time;
	*window = (struct window){profile, query, .begin = begin, .end = MAX(end, begin + columns),
				  .columns = columns};
	TRY(profile_require_times(profile));
	TRY(keys_check(profile, query));
	return stack_filter_init(&window->stacks, profile, query);
}

void window_deinit(struct window *window)
{
	stack_filter_deinit(&window->stacks);
}

struct strip strip_of(const struct window *window, struct arena *arena)
{
	return (struct strip){window, ARENA_NEW(arena, uint64_t, window->columns)};
}

void strip_add_across(struct strip *strip, uint64_t start, uint64_t end)
{
	const struct window *window = strip->window;
	end = MIN(end, window->end);
	for (start = MAX(start, window->begin); start < end; start = strip->column_end) {
		if (start < strip->column_begin || start >= strip->column_end) {
			bool is_next = start == strip->column_end && start;
			strip->column = is_next ? strip->column + 1 : window_column(window, start);
			strip->column_begin = is_next ? start : window_edge(window, strip->column);
			strip->column_end = window_edge(window, strip->column + 1);
		}
		strip->time[strip->column] += MIN(end, strip->column_end) - start;
	}
}
