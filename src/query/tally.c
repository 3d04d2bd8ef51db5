#include "query/tally.h"

void tally_deinit(struct tally *tally)
{
	vector_free(&tally->rows);
	vector_free(&tally->amounts);
	vector_free(&tally->levels);
	free(tally->running);
	tally->running = NULL;
}

void tally_clear(struct tally *tally)
{
	tally->rows.count = tally->amounts.count = 0;
}

static size_t metric_count(const struct tally *tally)
{
	return tally->selection->profile->metrics.count;
}

void tally_extend_to(struct tally *tally, size_t rows)
{
	vector_extend_to(&tally->rows, rows);
	vector_extend_to(&tally->amounts, tally->rows.count * 2 * metric_count(tally));
}

static void combine(const struct tally *tally, uint64_t *sums, const uint64_t *values)
{
	metrics_combine_all(&tally->selection->profile->metrics, sums, values);
}

static uint64_t *totals_of(const struct tally *tally, uint32_t row)
{
	return &tally->amounts.items[metric_count(tally) * 2 * row];
}

static void note_wait(struct tally_level *level, uint64_t length)
{
	level->longest_wait = MAX(level->longest_wait, length);
}

static inline void leave_level(struct tally *tally)
{
	const struct metrics *metrics = &tally->selection->profile->metrics;
	struct tally_level left = tally->levels.items[--tally->levels.count];
	uint64_t *totals = totals_of(tally, left.row);
	/* Under recursion, the outermost call holds the others. */
	if (!--tally->rows.items[left.row].times_entered)
		amounts_add(totals, tally->running, metrics->count);
	if (!left.longest_wait)
		return;
	totals[KNOWN_longest_wait] = MAX(totals[KNOWN_longest_wait], left.longest_wait);
	if (tally->levels.count)
		note_wait(vector_last(&tally->levels), left.longest_wait);
}

size_t tally_follow(struct tally *tally, const step_list *path, size_t known_to_be_shared)
{
	/* A step may have another row as a leaf than as a caller. */
	size_t most = MIN(tally->levels.count, path->count);
	size_t shared = most ? MIN(known_to_be_shared, most - 1) : 0;
	while (shared + 1 < most && tally->levels.items[shared].place == path->items[shared].place)
		shared++;
	while (tally->levels.count > shared)
		leave_level(tally);
	return shared;
}

void tally_settle(struct tally *tally)
{
	while (tally->levels.count)
		leave_level(tally);
}

void tally_enter(struct tally *tally, uint32_t place, uint32_t row)
{
	if (row >= tally->rows.count)
		tally_extend_to(tally, row + 1);
	size_t count = metric_count(tally);
	tally->running = tally->running ?: must_calloc(count, sizeof(uint64_t));
	uint64_t *totals = totals_of(tally, row);
	if (!tally->rows.items[row].times_entered++)
		for (size_t i = 0; i < count; i++)
			totals[i] -= tally->running[i];
	vector_push(&tally->levels, (struct tally_level){place, row});
}

void tally_add_to_path(struct tally *tally, const struct bucket *bucket)
{
	uint32_t row = vector_last(&tally->levels)->row;
	amounts_add(tally->running, bucket->values, metric_count(tally));
	if (metrics_have(&tally->selection->profile->metrics, KNOWN_longest_wait)) {
		tally->running[KNOWN_longest_wait] = 0;
		note_wait(vector_last(&tally->levels), bucket->values[KNOWN_longest_wait]);
	}
	combine(tally, totals_of(tally, row) + metric_count(tally), bucket->values);
	tally->rows.items[row].samples += bucket->samples;
}

void tally_roll_up(struct tally *tally, uint32_t from, uint32_t to)
{
	tally_extend_to(tally, MAX(from, to) + 1);
	combine(tally, totals_of(tally, to), totals_of(tally, from));
}

void tally_copy_row(struct tally *tally, const struct tally *from, uint32_t row)
{
	size_t copy = tally->rows.count;
	tally_extend_to(tally, copy + 1);
	tally->rows.items[copy] = from->rows.items[row];
	memcpy(totals_of(tally, copy), totals_of(from, row),
	       2 * metric_count(tally) * sizeof(uint64_t));
}

uint64_t tally_rank_by_self(const void *tally, uint32_t row)
{
	return ~tally_amount(tally, row).self;
}

uint64_t tally_rank_by_total(const void *tally, uint32_t row)
{
	return ~tally_amount(tally, row).total;
}
