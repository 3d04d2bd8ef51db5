#include "query/event_index.h"

#include "query/profile.h"

enum {
	RECENT_TRAITS = 1024,
	SAMPLES_AHEAD = 8,
};

struct indexer {
	struct profile *profile;
	uint32_t part, tracks_before;
	struct interner traits;
	uint32_t recent_traits[RECENT_TRAITS]; /* indexes + 1 */
};

static void indexer_deinit(struct indexer *indexer)
{
	interner_deinit(&indexer->traits);
}

static inline uint32_t index_of_trait(struct indexer *indexer, struct sample_trait trait)
{
	__auto_type traits = &indexer->profile->events.traits;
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

static sample_list *samples_of(const struct profile *profile, uint32_t metric, thread_id thread)
{
	return &profile->events.samples.items[metric * profile->threads.count + thread];
}

static void add_events(void *context, const struct event *events, size_t count)
{
	struct indexer *indexer = context;
	struct profile *profile = indexer->profile;
	const struct profile_part *part = &profile->parts.items[indexer->part];
	uint64_t offset = part->part->facts[FACT_clock_offset].number;
	for (const struct event *event = events; event < events + count; event++) {
		struct track *track =
			&profile->events.tracks.items[indexer->tracks_before + event->series];
		uint32_t metric = track->metric - 1;
		/* The timeline puts the pieces of waits together. */
		if (metric != KNOWN_cpu_time && metric < profile->metrics.known_count)
			continue;
		thread_id thread = part_thread(part, event->thread);
		stack_id stack = part_stack(part, event->stack);
		subject_id subject = part->subjects[event->subject];
		if (track->metric && !event->duration) {
			struct sample_trait trait = {event->value, indexer->part, subject,
						     event->cpu,
						     profile->threads.items[thread].role};
			struct sample *sample =
				vector_push(samples_of(profile, metric, thread),
					    (struct sample){event->time + offset, stack,
							    index_of_trait(indexer, trait)});
			/* The processor follows a few lists by itself, but not one a thread. */
			__builtin_prefetch(sample + SAMPLES_AHEAD, 1);
		} else {
			vector_push(&track->events,
				    (struct event){event->time + offset, event->duration,
						   event->value, event->series, thread, stack,
						   subject, event->cpu, event->flags});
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

struct error *event_index_read(struct profile *profile)
{
	struct event_index *index = &profile->events;
	vector_extend_to(&index->samples, profile->metrics.count * profile->threads.count);
	AUTO(indexer) struct indexer indexer = {profile};
	for (; indexer.part < profile->parts.count; indexer.part++) {
		const struct profile_part *part = &profile->parts.items[indexer.part];
		indexer.tracks_before = index->tracks.count;
		vector_each(series, &part->part->series)
			vector_push(&index->tracks,
				    (struct track){series, indexer.part,
						   part->metric_by_series[series->id]});
		TRY(part_scan_events(part->part, (struct event_sink){&indexer, add_events}));
	}
	vector_each(samples, &index->samples)
		if (!is_in_order(samples))
			vector_sort(samples, samples_by_time);
	vector_each(track, &index->tracks)
		vector_sort(&track->events, events_by_time);
	return NULL;
}

void event_index_assign_roles(struct profile *profile)
{
	AUTO(indexer) struct indexer indexer = {profile};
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
	const sample_list *samples = samples_of(profile, metric, thread);
	return (struct sample_range){first_from(samples, begin),
				     first_from(samples, MAX(begin, end))};
}
