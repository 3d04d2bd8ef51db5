#include "engines/perf/feed.h"

#include <errno.h>

#include "base/cursor.h"
#include "engines/procfs.h"

/* A sample takes 64 KiB of a ring however small its stack, so 16 MiB last a quarter second. */
enum {
	LARGEST_SAMPLE_RING = 16 << 20,
	SMALLEST_SAMPLE_RING = 128 << 10,
	ALL_SAMPLE_RINGS = 256 << 20,
	SAMPLE_TO_NEWS_RATIO = 16,
	SMALLEST_NEWS_RING = 64 << 10,
};

void perf_feed_deinit(struct perf_feed *feed)
{
	vector_each(source, &feed->sources) {
		perf_ring_deinit(&source->ring);
		map_deinit(&source->event_by_tid);
	}
	vector_free(&feed->sources);
}

/* The ring belongs to an event on ourselves, so it outlives any thread of the target. */
static int add_source(struct perf_feed *feed, struct perf_features features,
		      struct perf_source source, size_t size)
{
	/* News wakes us at once: a file must be opened before it can be deleted. */
	int fd = perf_open_event(perf_ring_attributes(features, source.is_news ? 1 : size / 8), 0,
				 source.cpu, 0);
	return fd < 0 ? errno : perf_ring_map(&vector_push(&feed->sources, source)->ring, fd, size);
}

struct error *perf_feed_open(struct perf_feed *feed, struct perf_features features,
			     const cpu_list *cpus, uint64_t interval, bool has_samples)
{
	struct perf_decoder decoder = {
		interval, procfs_kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH)};
	int failure = ENOMEM;
	for (size_t size = LARGEST_SAMPLE_RING; size >= SMALLEST_SAMPLE_RING && failure;
	     size /= 2) {
		perf_feed_deinit(feed);
		failure = size * cpus->count > ALL_SAMPLE_RINGS ? ENOMEM : 0;
		size_t news_size = MAX(size / SAMPLE_TO_NEWS_RATIO, (size_t)SMALLEST_NEWS_RING);
		vector_each(cpu, cpus) {
			struct perf_source source = {.decoder = decoder, .cpu = *cpu};
			if (has_samples)
				failure = failure ?: add_source(feed, features, source, size);
			source.is_news = true;
			failure = failure ?: add_source(feed, features, source, news_size);
		}
	}
	if (failure == EMFILE)
		return perf_explain_refusal(failure);
	return failure ? error_remedy(error_os(failure, "cannot lock memory for perf's buffers"),
				      "raise the limit (ulimit -l), or wait for your other "
				      "profilers to end")
		       : NULL;
}

struct perf_source *perf_feed_source(const struct perf_feed *feed, int cpu, bool is_news)
{
	struct perf_source *last = vector_floor(&feed->sources, cpu, cpu);
	return !is_news && last > feed->sources.items && last[-1].cpu == cpu ? last - 1 : last;
}

static void look_ahead(struct perf_source *source)
{
	source->next = perf_ring_peek(&source->ring);
	source->next_origin = source->next.size ? perf_record_origin(source->next)
						: (struct perf_origin){.time = UINT64_MAX};
}

void perf_feed_refresh(struct perf_feed *feed)
{
	vector_each(source, &feed->sources) {
		perf_ring_refresh(&source->ring);
		look_ahead(source);
	}
}

/* In each ring, the first event that speaks of a thread is the one that counts. */
static bool is_duplicate(struct perf_feed *feed, struct perf_source *source)
{
	struct perf_origin origin = source->next_origin;
	struct cursor record = cursor_over(source->next);
	uint32_t type = take_u32(&record);
	if (type == PERF_RECORD_LOST)
		return false;
	const struct sampled_events *events = source->decoder.events;
	uint64_t key = pack_pair(map_get(&events->number_by_id, origin.event), origin.tid);
	uint64_t chosen = map_get(&source->event_by_tid, key);
	if (chosen && chosen != origin.event)
		return true;
	map_put(&source->event_by_tid, key, origin.event);
	if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
		record = cursor_at(source->next, 16);
		uint32_t tid = take_u32(&record);
		vector_each(other, &feed->sources)
			for (size_t number = 0; number <= (events->set ? events->set->count : 0);
			     number++)
				map_remove(&other->event_by_tid, pack_pair(number, tid));
	}
	return false;
}

void perf_feed_deliver(struct perf_feed *feed, uint64_t until, const struct engine_sink *sink)
{
	for (;;) {
		struct perf_source *oldest = NULL;
		vector_each(source, &feed->sources)
			if (source->next_origin.time <= until &&
			    (!oldest || source->next_origin.time < oldest->next_origin.time))
				oldest = source;
		if (!oldest)
			return;
		if (!feed->has_duplicates || !is_duplicate(feed, oldest))
			perf_decode(&oldest->decoder, oldest->next, sink);
		perf_ring_release(&oldest->ring, oldest->next);
		look_ahead(oldest);
	}
}
