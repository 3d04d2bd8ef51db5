#include "engines/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/memory.h"

static _Alignas(8) const unsigned char compiled[] = {
#include <sampler.bpf.inc>
};

static struct error *explain_refusal(int code)
{
	if (code == EPERM && geteuid() != 0)
		return error_remedy(error_new("bpf needs root, or CAP_BPF and CAP_PERFMON"),
				    "run attune with sudo");
	if (code == EPERM || code == ENOSYS)
		return error_remedy(error_os(code, "bpf is refused"),
				    "a sandbox or security policy forbids the call; in Docker, add "
				    "--cap-add BPF --cap-add PERFMON");
	if (code == EMFILE || code == ENOMEM)
		return error_remedy(error_os(code, "bpf is out of room"),
				    "raise ulimit -n, or lower --stack-limit");
	return error_remedy(error_os(code, "the kernel does not take the BPF program"),
			    "use Linux 5.17 or later, built with CONFIG_DEBUG_INFO_BTF");
}

struct error *sampler_program_load(struct sampler_program *program,
				   struct sampler_settings settings, size_t ring_size)
{
	libbpf_set_print(NULL);
	struct bpf_object *object = program->object =
		bpf_object__open_mem(compiled, sizeof(compiled), NULL);
	if (!object)
		return explain_refusal(errno);
	struct bpf_map *samples = bpf_object__find_map_by_name(object, "samples");
	bpf_map__set_max_entries(samples, ring_size);
	bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"),
				   &settings, sizeof(settings));
	if (bpf_object__load(object) < 0)
		return explain_refusal(errno);
	program->on_timer = bpf_program__fd(bpf_object__find_program_by_name(object, "on_timer"));
	program->samples = bpf_map__fd(samples);
	program->cpu_states = bpf_object__find_map_fd_by_name(object, "cpu_states");
	if (!settings.root_pid)
		return NULL;
	program->on_free = bpf_program__attach(bpf_object__find_program_by_name(object, "on_free"));
	if (program->on_free)
		program->on_fork =
			bpf_program__attach(bpf_object__find_program_by_name(object, "on_fork"));
	return program->on_fork ? NULL : explain_refusal(errno);
}

void sampler_program_deinit(struct sampler_program *program)
{
	bpf_link__destroy(program->on_fork);
	bpf_link__destroy(program->on_free);
	bpf_object__close(program->object);
}

uint64_t sampler_program_losses(const struct sampler_program *program)
{
	int cpus = libbpf_num_possible_cpus();
	if (cpus <= 0)
		return 0;
	AUTO_FREE struct cpu_state *states = must_calloc(cpus, sizeof(*states));
	bpf_map_lookup_elem(program->cpu_states, &(uint32_t){0}, states);
	uint64_t sum = 0;
	for (int cpu = 0; cpu < cpus; cpu++)
		sum += states[cpu].lost_samples;
	return sum;
}
