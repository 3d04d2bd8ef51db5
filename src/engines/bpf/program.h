/* The BPF programs, loaded. Nothing is pinned, so they go when this process does. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "engines/bpf/protocol.h"

struct bpf_programs {
	struct bpf_object *sampler, *hooks; /* of waits, or of I/O */
	struct bpf_object *turns;
	VECTOR(struct bpf_link *) links;
	VECTOR(int) event_links;
	int on_overflow, samples; /* descriptors that `sampler` owns */
};

MUST_CHECK struct error *programs_load_sampler(struct bpf_programs *programs,
					       const struct sampler_settings *settings,
					       size_t ring_size, bool has_tracepoints);
/* protocol.h describes the cookie. */
MUST_CHECK struct error *programs_attach_event(struct bpf_programs *programs, int event,
					       uint64_t cookie, bool is_tracepoint);
/* After the sampler, whose ring they write to. They start out paused. */
MUST_CHECK struct error *programs_load_hooks(struct bpf_programs *programs,
					     const struct sampler_settings *settings,
					     bool are_of_io);
/* After the sampler, whose scope it shares. */
MUST_CHECK struct error *programs_load_turns(struct bpf_programs *programs,
					     const struct sampler_settings *settings);
/* Also the tracepoints. */
void programs_pause(struct bpf_programs *programs, bool is_paused);
/* NULL takes it away. */
void programs_set_recipe(struct bpf_programs *programs, uint32_t tid, const struct recipe *recipe);
void programs_set_script(struct bpf_programs *programs, uint32_t pid,
			 const struct script_recipe *recipe);
void programs_deinit(struct bpf_programs *programs);
/* Of `sampler` or of `hooks`, which may be NULL. */
uint64_t program_losses(const struct bpf_object *object);
