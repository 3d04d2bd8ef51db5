#include "query/event_index.h"

#include "base/parallel.h"
#include "query/profile.h"

enum {
	RECENT_TRAITS = 1 << 14,
	SAMPLES_AHEAD = 8,
};

/* The next sample of a list is mostly like the last. */
struct list_end {
	struct sample_trait trait;
	uint32_t index_after; /* the trait's + 1; 0 while the list is empty */
};

struct indexer {
	const struct profile *profile;
	struct event_index *index;
	uint32_t part, tracks_before;
	VECTOR(sample_list) lists; /* for each metric, one a thread of the part */
	struct interner traits;
	VECTOR(struct list_end) ends;
	uint32_t recent_traits[RECENT_TRAITS]; /* indexes + 1 */
};

static void indexer_deinit(struct indexer *indexer)
{
	interner_deinit(&indexer->traits);
	vector_free(&indexer->ends);
	vector_free(&indexer->lists);
}

static uint32_t index_of_trait(struct indexer *indexer, struct sample_trait trait)
{
	__auto_type traits = &indexer->index->traits;
	uint32_t *recent =
		&indexer->recent_traits[(hash_integer(trait.value + trait.subject) +
					 (uint64_t)trait.cpu * THREAD_ROLE_END + trait.role) %
					RECENT_TRAITS];
	if (!*recent || memcmp(&traits->items[*recent - 1], &trait, sizeof(trait)) != 0) {
		bool is_new;
		*recent = interner_add(&indexer->traits, bytes_of(&trait, sizeof(trait)), &is_new);
		if (is_new)
			vector_push(traits, trait);
	}
	return *recent - 1;
}

static size_t list_of(const struct profile *profile, uint32_t metric, thread_id thread)
{
	return metric * profile->threads.count + thread;
}

static inline void add_sample(struct indexer *indexer, size_t list, struct sample sample,
			      struct sample_trait trait)
{
	struct list_end *end = &indexer->ends.items[list];
	const struct sample_trait *last = &end->trait;
	/* Field by field, since a load that spans two fresh stores has to wait for both. */
	if (!end->index_after || last->value != trait.value || last->cpu != trait.cpu ||
	    last->subject != trait.subject)
		*end = (struct list_end){trait, index_of_trait(indexer, trait) + 1};
	sample.trait = end->index_after - 1;
	/* The processor follows a few lists by itself, but not one a thread. */
	__builtin_prefetch(vector_push(&indexer->lists.items[list], sample) + SAMPLES_AHEAD, 1);
}

static inline uint64_t scaled(const struct series *series, uint64_t value)
{
	return series->time_counted && series->time_counted < series->time_enabled
		       ? (uint64_t)((__uint128_t)value * series->time_enabled /
				    series->time_counted)
		       : value;
}

static void add_events(void *context, const struct event *events, size_t count)
{
	struct indexer *indexer = context;
	const struct profile *profile = indexer->profile;
	struct event_index *index = indexer->index;
	const struct profile_part *part = &profile->parts.items[indexer->part];
	uint64_t offset = part->part->facts[FACT_clock_offset].number;
	for (const struct event *event = events; event < events + count; event++) {
		struct track *track = &index->tracks.items[indexer->tracks_before + event->series];
		uint32_t metric = track->metric - 1;
		/* The timeline puts the pieces of waits together. */
		if (metric != KNOWN_cpu_time &&
		    (metric < profile->metrics.known_count || track->series->problem))
			continue;
		thread_id thread = part_thread(part, event->thread);
		stack_id stack = part_stack(part, event->stack);
		subject_id subject = part->subjects[event->subject];
		if (track->metric && !event->duration) {
			add_sample(indexer, metric * part->part->threads.count + event->thread,
				   (struct sample){event->time + offset, stack},
				   (struct sample_trait){scaled(track->series, event->value),
							 indexer->part, subject, event->cpu,
							 profile->threads.items[thread].role});
		} else {
			vector_push(&track->events,
				    (struct event){event->time + offset, event->duration,
						   event->value, event->series, thread, stack,
						   subject, event->cpu, event->flags,
						   .delay = event->delay, .lead = event->lead});
		}
	}
}

static int samples_by_time(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

static int events_by_time(const void *left, const void *right)
{
	const struct event *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

static bool is_in_order(const sample_list *samples)
{
	for (size_t i = 1; i < samples->count; i++)
		if (samples->items[i - 1].time > samples->items[i].time)
			return false;
	return true;
}

/* The first share of a part's events goes to the profile's index, and each other to its own. */
struct shares {
	struct indexer indexers[MOST_WORKERS];
	struct event_index indexes[MOST_WORKERS];
	VECTOR(uint32_t) traits[MOST_WORKERS]; /* the profile's, by the share's */
	size_t count;
};

static void join_list(void *context, size_t list)
{
	struct shares *shares = context;
	const struct indexer *first = &shares->indexers[0];
	const struct profile_part *part = &first->profile->parts.items[first->part];
	size_t threads = part->part->threads.count;
	sample_list *whole = &first->index->samples.items[list_of(
		first->profile, list / threads, part_thread(part, list % threads))];
	for (size_t share = 0; share < shares->count; share++) {
		sample_list *piece = &shares->indexers[share].lists.items[list];
		if (!piece->count)
			continue;
		if (!share && !whole->items) {
			*whole = *piece;
			continue;
		}
		vector_reserve(whole, whole->count + piece->count);
		vector_each(sample, piece)
			whole->items[whole->count++] = (struct sample){
				sample->time, sample->stack,
				share ? shares->traits[share].items[sample->trait] : sample->trait};
		vector_free(piece);
	}
}

static void order_list(void *index, size_t list)
{
	sample_list *samples = &((struct event_index *)index)->samples.items[list];
	if (!is_in_order(samples))
		vector_sort(samples, samples_by_time);
}

static void join_shares(struct shares *shares)
{
	struct indexer *first = &shares->indexers[0];
	for (size_t share = 1; share < shares->count; share++) {
		const struct event_index *index = &shares->indexes[share];
		vector_each(trait, &index->traits)
			vector_push(&shares->traits[share], index_of_trait(first, *trait));
		for (size_t track = 0; track < index->tracks.count; track++)
			vector_each(event, &index->tracks.items[track].events)
				vector_push(
					&first->index->tracks.items[first->tracks_before + track]
						 .events,
					*event);
	}
	parallel_each(first->lists.count, join_list, shares);
	for (size_t share = 1; share < shares->count; share++) {
		indexer_deinit(&shares->indexers[share]);
		event_index_deinit(&shares->indexes[share]);
		vector_free(&shares->traits[share]);
	}
}

static struct error *read_part(struct shares *shares, uint32_t index)
{
	struct indexer *first = &shares->indexers[0];
	const struct profile_part *part = &first->profile->parts.items[index];
	struct event_sink sinks[MOST_WORKERS];
	for (size_t share = 0; share < shares->count; share++) {
		struct indexer *indexer = &shares->indexers[share];
		if (share)
			*indexer = (struct indexer){first->profile, &shares->indexes[share]};
		indexer->part = index;
		indexer->ends.count = indexer->lists.count = 0;
		size_t lists = first->profile->metrics.named_count * part->part->threads.count;
		vector_extend_to(&indexer->ends, lists);
		vector_extend_to(&indexer->lists, lists);
		indexer->tracks_before = indexer->index->tracks.count;
		vector_each(series, &part->part->series)
			vector_push(
				&indexer->index->tracks,
				(struct track){series, index, part->metric_by_series[series->id]});
		sinks[share] = (struct event_sink){indexer, add_events};
	}
	struct error *error = part_scan_events_in_shares(part->part, sinks, shares->count);
	join_shares(shares);
	return error;
}

struct error *event_index_read(struct profile *profile)
{
	struct event_index *index = &profile->events;
	vector_extend_to(&index->samples, profile->metrics.named_count * profile->threads.count);
	AUTO_FREE struct shares *shares = must_calloc(1, sizeof(*shares));
	shares->count = parallel_width();
	shares->indexers[0] = (struct indexer){profile, index};
	struct error *error = NULL;
	for (uint32_t part = 0; part < profile->parts.count && !error; part++)
		error = read_part(shares, part);
	indexer_deinit(&shares->indexers[0]);
	parallel_each(index->samples.count, order_list, index);
	vector_each(track, &index->tracks)
		vector_sort(&track->events, events_by_time);
	return error;
}

void event_index_assign_roles(struct profile *profile)
{
	AUTO(indexer) struct indexer indexer = {profile, &profile->events};
	vector_each(trait, &profile->events.traits)
		interner_add(&indexer.traits, bytes_of(trait, sizeof(*trait)), NULL);
	vector_each(samples, &profile->events.samples) {
		thread_id thread =
			(samples - profile->events.samples.items) % profile->threads.count;
		if (!role_varies(profile, thread))
			continue;
		vector_each(sample, samples) {
			struct sample_trait trait = profile->events.traits.items[sample->trait];
			trait.role = role_at(profile, thread, sample->time, sample->stack);
			sample->trait = index_of_trait(&indexer, trait);
		}
	}
}

void event_index_deinit(struct event_index *index)
{
	vector_each(samples, &index->samples)
		vector_free(samples);
	vector_each(track, &index->tracks)
		vector_free(&track->events);
	vector_free(&index->samples);
	vector_free(&index->traits);
	vector_free(&index->tracks);
}

static const struct sample *first_from(const sample_list *samples, uint64_t instant)
{
	const struct sample *before = instant ? vector_floor(samples, time, instant - 1) : NULL;
	return before ? before + 1 : samples->items;
}

struct sample_range samples_between(const struct profile *profile, uint32_t metric,
				    thread_id thread, uint64_t begin, uint64_t end)
{
	const sample_list *samples =
		&profile->events.samples.items[list_of(profile, metric, thread)];
	return (struct sample_range){first_from(samples, begin),
				     first_from(samples, MAX(begin, end))};
}
