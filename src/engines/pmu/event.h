/*
 * pmu/ turns the names of events, and the wishes of an analysis, into what the kernel is asked for.
 * Only trial.h opens anything, so the rest can be given a made-up machine.
 */
#pragma once

#include "engines/pmu/machine.h"
#include "model/records.h"

enum {
	MOST_VARIANTS = 4,
	MOST_EVENTS = 100,
	/* Of a load that is worth a sample. */
	LEAST_LATENCY = 30,
};

/* For one sample a millisecond. They are primes, so as not to fall into step with a loop. */
enum {
	CYCLES_PER_SAMPLE = 3000017,
	INSTRUCTIONS_PER_SAMPLE = 4000037,
};

/* Each kind of core in a hybrid CPU has an encoding of its own. */
struct event_variant {
	const struct pmu *pmu;		   /* NULL if any CPU will do */
	struct perf_event_attr attributes; /* only what tells the event */
};

enum event_detail {
	DETAIL_NONE,
	DETAIL_ADDRESS,
	DETAIL_LOAD, /* its address, latency and source */
};

struct pmu_event {
	struct series series;
	struct event_variant variants[MOST_VARIANTS];
	size_t variant_count;
	uint64_t period; /* 0 if the kernel is to find one */
	uint32_t group;	 /* those with one number are on the counters together; 0 is none */
	enum event_detail detail;
	bool is_required;   /* else the run goes on without it */
	bool wants_precise; /* as far as the CPU offers that */
	bool only_leads;    /* its group, and is not recorded */
	bool is_open;
	uint64_t count; /* so far, unscaled */
};

/* A zeroed set is empty. An event's number is its index + 1. */
struct event_set {
	struct pmu_event *items;
	size_t count, capacity;
	struct pmu_machine machine;
	uint32_t groups;
	const char *model, *formulas, *pipeline_refusal; /* of the top-down tree; may be NULL */
};

static inline bool event_is_of_kernel(const struct pmu_event *event)
{
	uint32_t type = event->variants[0].attributes.type;
	return event->variant_count && (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT);
}

static inline bool event_is_tracepoint(const struct pmu_event *event)
{
	return event->variant_count && event->variants[0].attributes.type == PERF_TYPE_TRACEPOINT;
}

static inline const struct event_variant *event_variant_on(const struct pmu_event *event, int cpu)
{
	for (size_t i = 0; i < event->variant_count; i++)
		if (!event->variants[i].pmu || CPU_ISSET(cpu, &event->variants[i].pmu->cpus))
			return &event->variants[i];
	return NULL;
}

static inline void event_set_deinit(struct event_set *events)
{
	vector_free(events);
	pmu_machine_deinit(&events->machine);
}
