/*
 * Events on a CPU take turns by that CPU's time. A target that runs in step with the turns gets
 * more than its share of some and less of others, so they are measured in the target's own time.
 */
#pragma once

#include "engines/bpf/program.h"
#include "engines/perf/events.h"

/* Does nothing if the events cannot crowd each other, or if the kernel does this for a cgroup. */
MUST_CHECK struct error *turns_watch(struct bpf_programs *programs,
				     const struct sampler_settings *settings,
				     const struct sampled_events *sampled);
/* Replaces the times that sampled_events_read() has just set. */
void turns_read(const struct bpf_programs *programs, const struct perf_events *events);
