/* A comparison as a table. Amounts are the means of each side's runs. */
#pragma once

#include "query/compare/comparison.h"

/*
 * A flat one starts with the total, and then has the changes that are beyond noise, the greatest
 * first. A tree has what is there after, in preorder. Of `query`, the sort and the bounds count.
 */
MUST_CHECK struct error *comparison_tabulate(const struct comparison *comparison,
					     const struct query *query, struct table *table);
/* In the unit of its table: a time is in seconds. */
double compared_amount(const struct comparison *comparison, double amount);
const char *compared_unit(const struct comparison *comparison);
const char *compared_name(const struct comparison *comparison, const struct compared_row *row,
			  struct arena *arena);
