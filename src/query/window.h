/* A stretch of time in equal columns, such as a screen has. Its answers do not grow with the
 * events. */
#pragma once

#include "query/stack_filter.h"
#include "query/table.h"

struct window {
	const struct profile *profile;
	const struct query *query; /* whose range of time is the window's */
	struct stack_filter stacks;
	uint64_t begin, end; /* instants */
	uint32_t columns;
};

MUST_CHECK struct error *window_init(struct window *window, const struct profile *profile,
				     const struct query *query, uint32_t columns);
void window_deinit(struct window *window);

static inline uint64_t window_edge(const struct window *window, uint32_t column)
{
	uint64_t length = window->end - window->begin;
	return window->begin + length / window->columns * column +
	       length % window->columns * column / window->columns;
}

/* Of an instant in the window. */
static inline uint32_t window_column(const struct window *window, uint64_t instant)
{
	return (uint32_t)(((__uint128_t)(instant - window->begin + 1) * window->columns - 1) /
			  (window->end - window->begin));
}

static inline uint64_t window_step(const struct window *window)
{
	return (window->end - window->begin) / window->columns;
}

/* Adds up lengths of time by column. It is quick when each comes soon after the one before. */
struct strip {
	const struct window *window;
	uint64_t *time; /* by column */
	uint32_t column;
	uint64_t column_begin, column_end;
};

struct strip strip_of(const struct window *window, struct arena *arena);
void strip_add_across(struct strip *strip, uint64_t start, uint64_t end);

static inline void strip_add(struct strip *strip, uint64_t start, uint64_t end)
{
	if (start >= strip->column_begin && end <= strip->column_end)
		strip->time[strip->column] += end - start;
	else
		strip_add_across(strip, start, end);
}
