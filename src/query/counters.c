#include "query/counters.h"

#include "base/text.h"

static void add_track(struct counter_totals *totals, const struct selection *selection,
		      const struct track *track)
{
	struct arena *arena = &totals->arena;
	const struct series *series = track->series;
	uint32_t index = metrics_index_of(&totals->counters,
					  (struct metric){text_made_valid(arena, series->key),
							  text_made_valid(arena, series->title),
							  text_made_valid(arena, series->unit),
							  series->flags & SERIES_WAS_NAMED});
	vector_extend_to(&totals->amounts, index + 1);
	uint64_t begin = selection_begin_instant(selection);
	uint64_t amount = 0, covered = 0;
	vector_each(event, &track->events) {
		uint64_t start = selection_begin(selection) ? MAX(event->time, begin) : event->time;
		uint64_t end = MIN(event->time + event->duration, selection_end_instant(selection));
		if (event->duration && start < end) {
			amount += (uint64_t)((__uint128_t)event->value * (end - start) /
					     event->duration);
			covered += end - start;
		} else if (!event->duration && start <= end) {
			amount = MAX(amount, event->value);
		} else if (!event->duration && event->time < begin) {
			amount = event->value;
		}
	}
	totals->amounts.items[index] += amount;
	totals->time = MAX(totals->time, covered);
}

void counter_totals_init(struct counter_totals *totals, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	*totals = (struct counter_totals){0};
	vector_each(track, &profile->events.tracks)
		if (track_is_counter(track) && !(track->series->flags & SERIES_IS_REAL))
			add_track(totals, selection, track);
	metrics_finish(&totals->counters);
	/* The profile has read the same formulas. */
	error_free(ratios_init(&totals->ratios,
			       profile->parts.items[0].part->facts[FACT_formulas].text,
			       &totals->counters));
	totals->estimates = ARENA_NEW(&totals->arena, struct estimate, totals->ratios.count);
	ratios_estimate(&totals->ratios, totals->amounts.items, totals->amounts.items,
			totals->estimates);
}

void counter_totals_deinit(struct counter_totals *totals)
{
	vector_free(&totals->counters);
	vector_free(&totals->amounts);
	ratios_deinit(&totals->ratios);
	arena_deinit(&totals->arena);
}

uint64_t counter_total(const struct counter_totals *totals, enum counter counter)
{
	const struct metric *found = metrics_find(&totals->counters, counter_series(counter).key);
	return found ? totals->amounts.items[found - totals->counters.items] : 0;
}
