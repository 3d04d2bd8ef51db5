/* The rings of all CPUs, read as one stream in order of time. */
#pragma once

#include "base/map.h"
#include "engines/perf/access.h"
#include "engines/perf/decode.h"
#include "engines/perf/ring.h"

struct perf_source {
	struct perf_ring ring;
	struct perf_decoder decoder;
	int cpu;
	bool is_news;
	struct bytes next;
	struct perf_origin next_origin;
	struct map event_by_tid;
};

struct perf_feed {
	VECTOR(struct perf_source) sources;
	/* A thread that starts during an attach inherits events, and may be given its own too. */
	bool has_duplicates;
};

/* Takes smaller rings where it must. Without `has_samples`, there are only those for news. */
MUST_CHECK struct error *perf_feed_open(struct perf_feed *feed, struct perf_features features,
					const cpu_list *cpus, uint64_t interval, bool has_samples);
void perf_feed_deinit(struct perf_feed *feed);
/* The ring for a CPU's news, or for its samples if there is one. */
struct perf_source *perf_feed_source(const struct perf_feed *feed, int cpu, bool is_news);

/*
 * What a record depends on was written before it was. So after a refresh, every record that is
 * older than that call has all that it needs in view, on whichever CPU.
 */
void perf_feed_refresh(struct perf_feed *feed);
void perf_feed_deliver(struct perf_feed *feed, uint64_t until, const struct engine_sink *sink);
