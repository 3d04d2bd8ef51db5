#include "query/event_index.h"

#include "base/parallel.h"
#include "query/profile.h"

enum {
	RECENT_TRAITS = 1 << 14,
	SAMPLES_AHEAD = 8,
};

/* The room in a list for the samples of one share of a part's events. */
struct piece {
	struct sample *first;
	size_t size, filled;
	struct sample_trait last_trait; /* the next sample mostly has it too */
	uint32_t last_index;
};

struct indexer {
	const struct profile *profile;
	struct event_index *index;
	uint32_t part, tracks_before;
	VECTOR(struct piece) pieces; /* for each metric, one a thread of the part */
	struct interner traits;
	uint32_t recent_traits[RECENT_TRAITS]; /* indexes + 1 */
};

static void indexer_deinit(struct indexer *indexer)
{
	interner_deinit(&indexer->traits);
	vector_free(&indexer->pieces);
}

/* Field by field, since a load that spans two fresh stores has to wait for both. */
static inline bool are_alike(const struct sample_trait *a, struct sample_trait b)
{
	return a->value == b.value && a->cpu == b.cpu && a->subject == b.subject;
}

static uint32_t intern_trait(struct indexer *indexer, struct sample_trait trait)
{
	bool is_new;
	uint32_t id = interner_add(&indexer->traits, bytes_of(&trait, sizeof(trait)), &is_new);
	if (is_new)
		vector_push(&indexer->index->traits, trait);
	return id;
}

static inline uint32_t index_of_trait(struct indexer *indexer, struct sample_trait trait)
{
	uint32_t *recent =
		&indexer->recent_traits[(hash_integer(trait.value + trait.subject) +
					 (uint64_t)trait.cpu * THREAD_ROLE_END + trait.role) %
					RECENT_TRAITS];
	const struct sample_trait *known =
		*recent ? &indexer->index->traits.items[*recent - 1] : NULL;
	if (!known || !are_alike(known, trait) || known->part != trait.part ||
	    known->role != trait.role)
		*recent = intern_trait(indexer, trait);
	return *recent - 1;
}

static size_t list_of(const struct profile *profile, uint32_t metric, thread_id thread)
{
	return metric * profile->threads.count + thread;
}

static inline void add_sample(struct indexer *indexer, struct piece *piece, struct sample sample,
			      struct sample_trait trait)
{
	if (piece->filled == piece->size)
		return;
	if (!piece->filled || !are_alike(&piece->last_trait, trait)) {
		piece->last_trait = trait;
		piece->last_index = index_of_trait(indexer, trait);
	}
	sample.trait = piece->last_index;
	piece->first[piece->filled++] = sample;
	/* The processor follows a few lists by itself, but not one a thread. */
	__builtin_prefetch(piece->first + piece->filled + SAMPLES_AHEAD, 1);
}

static inline uint64_t scaled(const struct series *series, uint64_t value)
{
	return series->time_counted && series->time_counted < series->time_enabled
		       ? (uint64_t)((__uint128_t)value * series->time_enabled /
				    series->time_counted)
		       : value;
}

/* The timeline puts the pieces of waits together. `metric` is an index + 1, or 0. */
static inline bool is_indexed(const struct profile *profile, const struct series *series,
			      uint32_t metric)
{
	return metric - 1 == KNOWN_cpu_time ||
	       (metric - 1 >= profile->metrics.known_count && !series->problem);
}

static void add_events(void *context, const struct event_columns *batch)
{
	struct indexer *indexer = context;
	const struct profile *profile = indexer->profile;
	struct event_index *index = indexer->index;
	const struct profile_part *part = &profile->parts.items[indexer->part];
	uint64_t offset = part->part->facts[FACT_clock_offset].number;
	for (size_t i = 0; i < batch->count; i++) {
		struct event event = event_in_batch(batch, i);
		struct track *track = &index->tracks.items[indexer->tracks_before + event.series];
		if (!is_indexed(profile, track->series, track->metric))
			continue;
		thread_id thread = part_thread(part, event.thread);
		stack_id stack = part_stack(part, event.stack);
		subject_id subject = part->subjects[event.subject];
		if (track->metric && !event.duration) {
			size_t piece =
				(track->metric - 1) * part->part->threads.count + event.thread;
			add_sample(indexer, &indexer->pieces.items[piece],
				   (struct sample){event.time + offset, stack},
				   (struct sample_trait){scaled(track->series, event.value),
							 indexer->part, subject, event.cpu,
							 profile->threads.items[thread].role});
		} else {
			vector_push(&track->events,
				    (struct event){event.time + offset, event.duration, event.value,
						   event.series, thread, stack, subject, event.cpu,
						   event.flags, .delay = event.delay,
						   .lead = event.lead});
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

static void order_list(void *index, size_t list)
{
	sample_list *samples = &((struct event_index *)index)->samples.items[list];
	if (!is_in_order(samples))
		vector_sort(samples, samples_by_time);
}

/* The first share's traits and tracks go to the profile's index, and each other's to its own. */
struct shares {
	struct indexer indexers[MOST_WORKERS];
	struct event_index indexes[MOST_WORKERS];
	VECTOR(uint32_t) traits[MOST_WORKERS]; /* the profile's, by the share's */
	size_t count;
	VECTOR(size_t) sizes; /* of the pieces: by part, then by share */
	size_t sizes_used;
};

static size_t piece_count(const struct profile *profile, const struct profile_part *part)
{
	return profile->metrics.named_count * part->part->threads.count;
}

static sample_list *list_of_piece(struct profile *profile, const struct profile_part *part,
				  size_t piece)
{
	size_t threads = part->part->threads.count;
	return &profile->events.samples.items[list_of(profile, piece / threads,
						      part_thread(part, piece % threads))];
}

static struct error *count_part(struct shares *shares, struct profile *profile,
				const struct profile_part *part)
{
	AUTO(arena) struct arena arena = {0};
	size_t threads = part->part->threads.count, *counts[MOST_WORKERS];
	for (size_t share = 0; share < shares->count; share++)
		counts[share] = ARENA_NEW(&arena, size_t, part->part->series.count * threads);
	TRY(part_count_instants(part->part, counts, shares->count));
	for (size_t share = 0; share < shares->count; share++) {
		size_t before = shares->sizes.count;
		vector_extend_to(&shares->sizes, before + piece_count(profile, part));
		vector_each(series, &part->part->series) {
			uint32_t metric = part->metric_by_series[series->id];
			if (!metric || !is_indexed(profile, series, metric))
				continue;
			for (thread_id thread = 0; thread < threads; thread++) {
				size_t piece = (metric - 1) * threads + thread,
				       count = counts[share][series->id * threads + thread];
				shares->sizes.items[before + piece] += count;
				list_of_piece(profile, part, piece)->count += count;
			}
		}
	}
	return NULL;
}

/* Counting first takes less time than growing and joining the lists would. Leaves them empty. */
static struct error *make_room(struct shares *shares, struct profile *profile)
{
	struct event_index *index = &profile->events;
	vector_extend_to(&index->samples, profile->metrics.named_count * profile->threads.count);
	vector_each(part, &profile->parts)
		TRY(count_part(shares, profile, part));
	size_t total = 0;
	vector_each(list, &index->samples)
		total += list->count;
	struct sample *room = index->all_samples = must_calloc(total, sizeof(*room));
	vector_each(list, &index->samples) {
		list->items = room;
		room += list->count;
		list->count = 0;
	}
	return NULL;
}

static void renumber_traits(void *context, size_t index)
{
	const struct shares *shares = context;
	for (size_t share = 1; share < shares->count; share++) {
		const struct piece *piece = &shares->indexers[share].pieces.items[index];
		for (struct sample *sample = piece->first; sample < piece->first + piece->filled;
		     sample++)
			sample->trait = shares->traits[share].items[sample->trait];
	}
}

static void join_shares(struct shares *shares)
{
	struct indexer *first = &shares->indexers[0];
	bool are_renumbered = false;
	for (size_t share = 1; share < shares->count; share++) {
		const struct event_index *index = &shares->indexes[share];
		vector_each(trait, &index->traits)
			vector_push(&shares->traits[share], index_of_trait(first, *trait));
		are_renumbered |= index->traits.count;
		for (size_t track = 0; track < index->tracks.count; track++)
			vector_each(event, &index->tracks.items[track].events)
				vector_push(
					&first->index->tracks.items[first->tracks_before + track]
						 .events,
					*event);
	}
	parallel_each(are_renumbered ? first->pieces.count : 0, renumber_traits, shares);
	for (size_t share = 1; share < shares->count; share++) {
		indexer_deinit(&shares->indexers[share]);
		event_index_deinit(&shares->indexes[share]);
		vector_free(&shares->traits[share]);
	}
}

static struct error *read_part(struct shares *shares, struct profile *profile, uint32_t index)
{
	const struct profile_part *part = &profile->parts.items[index];
	struct event_sink sinks[MOST_WORKERS];
	for (size_t share = 0; share < shares->count; share++) {
		struct indexer *indexer = &shares->indexers[share];
		if (share)
			*indexer = (struct indexer){profile, &shares->indexes[share]};
		indexer->part = index;
		indexer->pieces.count = 0;
		for (size_t piece = 0; piece < piece_count(profile, part); piece++) {
			sample_list *list = list_of_piece(profile, part, piece);
			size_t size = shares->sizes.items[shares->sizes_used++];
			vector_push(&indexer->pieces,
				    (struct piece){list->items + list->count, size});
			list->count += size;
		}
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
	AUTO_FREE struct shares *shares = must_calloc(1, sizeof(*shares));
	shares->count = parallel_width();
	shares->indexers[0] = (struct indexer){profile, index};
	struct error *error = make_room(shares, profile);
	for (uint32_t part = 0; part < profile->parts.count && !error; part++)
		error = read_part(shares, profile, part);
	indexer_deinit(&shares->indexers[0]);
	vector_free(&shares->sizes);
	TRY(error);
	parallel_each(index->samples.count, order_list, index);
	vector_each(track, &index->tracks)
		vector_sort(&track->events, events_by_time);
	return NULL;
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
	free(index->all_samples);
	vector_each(track, &index->tracks)
		vector_free(&track->events);
	vector_free(&index->samples);
	vector_free(&index->traits);
	vector_free(&index->tracks);
	index->all_samples = NULL;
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
