/* Sums how long each event was on a counter while a task in scope was on the CPU. */
#include "engines/bpf/scope.bpf.h"

/* Both are by turn_slot(). */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(int));
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, uint32_t);
	__type(value, struct turn_times);
} turns SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, uint32_t);
} is_in_scope SEC(".maps");

__noinline int settle(uint32_t slot, int was_in_scope)
{
	struct turn_times *times = bpf_map_lookup_elem(&turns, &slot);
	struct bpf_perf_event_value now;
	if (!times || bpf_perf_event_read_value(&counters, slot, &now, sizeof(now)) < 0)
		return 0;
	if (was_in_scope) {
		times->enabled += now.enabled - times->last_enabled;
		times->counted += now.running - times->last_counted;
	}
	times->last_enabled = now.enabled;
	times->last_counted = now.running;
	return 0;
}

/* The engine also runs it, with no next task, to bring the sums up to date. */
SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *event)
{
	const struct task_struct *next = (const void *)event->args[2];
	uint32_t *is_in = bpf_map_lookup_elem(&is_in_scope, &(uint32_t){0});
	if (!is_in)
		return 0;
	/* A task that has ended may have lost its pid by now. */
	uint32_t was_in = *is_in || pid_in_scope(bpf_get_current_task_btf());
	*is_in = next ? pid_in_scope(next) != 0 : was_in;
	if (next && *is_in == was_in)
		return 0;
	uint32_t cpu = bpf_get_smp_processor_id();
	for (uint32_t number = 1; number <= settings.event_count; number++)
		settle(turn_slot(cpu, number, settings.event_count), (int)was_in);
	return 0;
}
