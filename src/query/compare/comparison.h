/* One metric of some runs before a change and some after it, by row or by call path. */
#pragma once

#include "query/compare/matching.h"
#include "query/compare/noise.h"

#define TOTAL_ROW "[total]"

enum verdict_of_change {
	CHANGE_IN_NOISE,
	CHANGE_GREW,
	CHANGE_SHRANK,
	CHANGE_UNJUDGED,
};

struct compared_row {
	uint32_t label, parent; /* the second only in a tree, where it is an earlier row */
	struct spread sides[SIDE_COUNT];
	double means[SIDE_COUNT], noise;
	enum verdict_of_change verdict;
};

struct comparison {
	const run_list *runs;
	struct query query; /* with the keys and the metric that are in force */
	bool is_tree, is_inclusive;
	struct metric metric;
	enum noise_kind noise_kind;
	size_t run_counts[SIDE_COUNT];
	struct matching matching;
	struct interner labels;
	struct map row_by_link;
	VECTOR(struct compared_row) rows; /* the first is the total */
	struct arena arena;
};

/* Hears of each run while its samples are chosen. */
struct run_visitor {
	void *context;
	void (*visit)(void *context, const struct compared_run *run,
		      const struct selection *selection);
};

/* Borrows the runs, of which each side has one or more, and the query's lists. */
MUST_CHECK struct error *comparison_init(struct comparison *comparison, const run_list *runs,
					 const struct query *query, bool is_tree,
					 struct run_visitor visitor);
void comparison_deinit(struct comparison *comparison);

static inline double change_of(const struct compared_row *row)
{
	return row->means[SIDE_AFTER] - row->means[SIDE_BEFORE];
}

/* Of the total before. It is infinite for a change from nothing at all. */
static inline double change_percent(const struct comparison *comparison,
				    const struct compared_row *row)
{
	return change_of(row) != 0
		       ? 100 * change_of(row) / comparison->rows.items[0].means[SIDE_BEFORE]
		       : 0;
}
