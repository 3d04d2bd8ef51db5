#include "engines/bpf/turns.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

enum {
	FEWEST_COUNTERS = 2, /* that a CPU has */
};

static bool takes_turns(const struct pmu_event *event)
{
	return event->is_open && !event_is_of_kernel(event);
}

struct error *turns_watch(struct bpf_programs *programs, const struct sampler_settings *settings,
			  const struct sampled_events *sampled)
{
	size_t rivals = 0;
	for (size_t i = 0; i < settings->event_count; i++)
		rivals += takes_turns(&sampled->set->items[i]);
	if (rivals <= FEWEST_COUNTERS || settings->cgroup)
		return NULL;
	TRY(programs_load_turns(programs, settings));
	int counters = bpf_object__find_map_fd_by_name(programs->turns, "counters");
	vector_each(opened, &sampled->opened) {
		uint32_t slot = turn_slot(opened->cpu, opened->number, settings->event_count);
		if (opened->number && takes_turns(&sampled->set->items[opened->number - 1]) &&
		    bpf_map_update_elem(counters, &slot, &opened->fd, BPF_ANY) < 0)
			return error_remedy(error_os(errno, "BPF cannot read the CPU's counters"),
					    "use --engine perf");
	}
	return NULL;
}

static void settle_on(const struct bpf_programs *programs, int cpu)
{
	uint64_t no_switch[3] = {0};
	struct bpf_test_run_opts options = {sizeof(options), .ctx_in = no_switch,
					    .ctx_size_in = sizeof(no_switch),
					    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu};
	bpf_prog_test_run_opts(
		bpf_program__fd(bpf_object__find_program_by_name(programs->turns, "on_switch")),
		&options);
}

void turns_read(const struct bpf_programs *programs, const struct perf_events *events)
{
	if (!programs->turns)
		return;
	vector_each(cpu, &events->cpus)
		settle_on(programs, *cpu);
	int turns = bpf_object__find_map_fd_by_name(programs->turns, "turns");
	struct event_set *set = events->sampled.set;
	vector_each(event, set) {
		event->series.time_enabled = event->series.time_counted = 0;
		vector_each(cpu, &events->cpus) {
			struct turn_times times = {0};
			uint32_t slot = turn_slot(*cpu, event - set->items + 1, set->count);
			bpf_map_lookup_elem(turns, &slot, &times);
			event->series.time_enabled += times.enabled;
			event->series.time_counted += times.counted;
		}
	}
}
