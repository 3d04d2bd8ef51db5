/* The BPF program, loaded. Nothing is pinned, so it goes when this process does. */
#pragma once

#include "base/error.h"
#include "engines/bpf/protocol.h"

struct sampler_program {
	struct bpf_object *object;
	struct bpf_link *on_fork, *on_free;
	int on_timer, samples, cpu_states; /* descriptors that `object` owns */
};

MUST_CHECK struct error *sampler_program_load(struct sampler_program *program,
					      struct sampler_settings settings, size_t ring_size);
void sampler_program_deinit(struct sampler_program *program);
uint64_t sampler_program_losses(const struct sampler_program *program);
