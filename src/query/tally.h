/* The self and total amounts of numbered rows, and the columns that show them. */
#pragma once

#include "query/selection.h"

enum amounts {
	AMOUNTS_SELF = 1,
	AMOUNTS_TOTAL = 2,
	AMOUNTS_BOTH = AMOUNTS_SELF | AMOUNTS_TOTAL,
};

struct tally_row {
	uint64_t samples;
	uint32_t counted; /* a bucket's index + 1; recursion must not count one twice in a total */
	uint32_t times_entered;
};

struct tally_level {
	uint32_t place, row;
	uint64_t longest_wait; /* since it was entered */
};

struct amount {
	uint64_t self, total;
};

/* Zeroed but for `selection`, it is empty. Rows come into being when they are added to. */
struct tally {
	const struct selection *selection;
	VECTOR(struct tally_row) rows;
	VECTOR(uint64_t) amounts; /* for each row, the totals by metric and then its own */
	VECTOR(struct tally_level) levels;
	uint64_t *running; /* by metric; a total is what these gain while its row is entered */
};

void tally_deinit(struct tally *tally);
/* Between paths. It keeps its memory. */
void tally_clear(struct tally *tally);
void tally_extend_to(struct tally *tally, size_t rows);

/* All the calls for one bucket come together, and at most one a row has `is_self`. */
static inline void tally_add(struct tally *tally, uint32_t row, const struct bucket *bucket,
			     bool is_self)
{
	if (row >= tally->rows.count)
		tally_extend_to(tally, row + 1);
	const struct metrics *metrics = &tally->selection->profile->metrics;
	uint64_t *totals = &tally->amounts.items[metrics->count * 2 * row];
	uint32_t number = bucket - tally->selection->buckets.items + 1;
	if (tally->rows.items[row].counted != number)
		metrics_combine_all(metrics, totals, bucket->values);
	tally->rows.items[row].counted = number;
	if (is_self) {
		metrics_combine_all(metrics, totals + metrics->count, bucket->values);
		tally->rows.items[row].samples += bucket->samples;
	}
}

/*
 * The quicker way for whole paths, since each shares most steps with the last: follow it, enter its
 * steps from the one that this returns, and add. The totals are right once it is settled.
 */
size_t tally_follow(struct tally *tally, const step_list *path, size_t known_to_be_shared);
/* A `row` of 0 is none. */
void tally_enter(struct tally *tally, uint32_t place, uint32_t row);
void tally_add_to_path(struct tally *tally, const struct bucket *bucket);
void tally_settle(struct tally *tally);

/* As its last. */
void tally_copy_row(struct tally *tally, const struct tally *from, uint32_t row);
/* Adds the totals of one row to those of another. */
void tally_roll_up(struct tally *tally, uint32_t from, uint32_t to);

static inline struct amount tally_amount_of(const struct tally *tally, uint32_t row,
					    uint32_t metric)
{
	if (row >= tally->rows.count)
		return (struct amount){0};
	size_t metrics = tally->selection->profile->metrics.count;
	const uint64_t *totals = &tally->amounts.items[metrics * 2 * row];
	return (struct amount){totals[metrics + metric], totals[metric]};
}

static ALWAYS_INLINE void tally_read_ahead(const struct tally *tally, uint32_t row)
{
	size_t width = 2 * tally->selection->profile->metrics.count;
	__builtin_prefetch(&tally->rows.items[row]);
	__builtin_prefetch(&tally->amounts.items[row * width]);
	__builtin_prefetch(&tally->amounts.items[(row + 1) * width - 1]);
}

/* Of the leading metric. */
static inline struct amount tally_amount(const struct tally *tally, uint32_t row)
{
	return tally_amount_of(tally, row, tally->selection->metric);
}

/* For ids_order_by(): the rows with the most of the leading metric come first. */
id_ranker tally_rank_by_self, tally_rank_by_total;

/* Whether a display would show anything but zeros for it. */
bool tally_shows_row(const struct tally *tally, uint32_t row);

/* `lead` says which of the leading metric's percentages leads the table. */
void tally_add_columns(const struct tally *tally, enum amounts amounts, enum amounts lead,
		       struct table *table);
void tally_add_cells(const struct tally *tally, enum amounts amounts, uint32_t row,
		     struct table *table);
