/* What perf_event_open(2) lets this user do on this machine. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "engines/perf/attributes.h"

typedef VECTOR(int) cpu_list;

/* Returns -1 with errno set. */
int perf_open_event(struct perf_event_attr attributes, int target, int cpu, unsigned long flags);
/* `leader` may be -1. */
int perf_open_in_group(struct perf_event_attr attributes, int target, int cpu, int leader,
		       unsigned long flags);

/* What an event with PERF_TIMES reads as. */
struct perf_count {
	uint64_t value, time_enabled, time_running, lost;
};

struct perf_count perf_read_count(int fd);
/* Whether its thread and all heirs have. It must have a ring, whose wakeup this takes. */
bool perf_has_ended(int fd);
/* kernel.perf_event_paranoid, or its default if that cannot be read. */
long perf_paranoid_level(void);
MUST_CHECK struct error *perf_explain_refusal(int code);

MUST_CHECK struct error *perf_list_cpus(cpu_list *cpus);
MUST_CHECK struct error *perf_probe_features(int cpu, struct perf_features *features);
bool perf_may_watch_cpus(struct perf_features features, int cpu);
/* `wanted`, or else the shortest that the kernel does not throttle. */
uint64_t perf_allowed_interval(uint64_t wanted);
