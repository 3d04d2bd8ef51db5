/* Runs at each tick or event on a CPU, and copies the live stack of a task that is in scope. */
#define LANE 0
#include "engines/bpf/scripts.bpf.h"

enum {
	ONE_TICK = 1 << 20,
	LONGEST_TRACEPOINT_PERIOD = 1 << 20,
};

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *event)
{
	const struct task_struct *child = (const void *)event->args[1];
	int key = BPF_CORE_READ(child, tgid);
	if (key == BPF_CORE_READ(child, pid) && pid_in_scope((const void *)event->args[0]))
		bpf_map_update_elem(&descendants, &key, &(bool){true}, BPF_ANY);
	return 0;
}

/* Not at its exit, after which a process still spends time on freeing its memory. */
SEC("raw_tp/sched_process_free")
int on_free(struct bpf_raw_tracepoint_args *event)
{
	const struct task_struct *task = (const void *)event->args[0];
	int key = BPF_CORE_READ(task, tgid);
	if (key == BPF_CORE_READ(task, pid))
		bpf_map_delete_elem(&descendants, &key);
	return 0;
}

/* Takes each `thinning`th sample in turn, which unlike chance keeps the total right. */
static ALWAYS_INLINE bool is_due(struct cpu_state *state, uint64_t thinning)
{
	state->credit += ONE_TICK / thinning;
	if (state->credit < ONE_TICK)
		return false;
	state->credit -= ONE_TICK;
	return true;
}

/* Events could take turns in step with each other, so chance picks among theirs. */
static ALWAYS_INLINE struct head_part *take_sample(void *context, uint32_t pid,
						   struct cpu_state *state, uint64_t cookie)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct copied_span spans[SPAN_COUNT] = {0};
	plan_copies(task, spans);
	/* What a script's frames cost shows only by reading them. */
	uint64_t last_cost = state->script_pid == pid ? state->script_cost : 0;
	uint64_t thinning =
		thinning_for(last_cost + spans[0].size + spans[1].size, settings.interval);
	if (cookie ? bpf_get_prandom_u32() % thinning != 0 : !is_due(state, thinning))
		return NULL;

	struct part_header header = {bpf_ktime_get_ns(), bpf_get_smp_processor_id(), PART_SAMPLE};
	int cost = write_script_frames(pid, header.time, spans[0].start, spans[0].size);
	state->script_pid = pid;
	state->script_cost = cost < 0 ? 0 : cost;
	struct head_part *head = cost >= 0 && copy_pages(header, spans)
					 ? bpf_ringbuf_reserve(&samples, sizeof(*head), 0)
					 : NULL;
	if (!head) {
		state->losses += thinning;
		return NULL;
	}
	head->header = header;
	head->pid = pid;
	head->tid = id_in_our_namespace(task);
	head->thinning = thinning;
	head->switches = task->nvcsw + task->nivcsw;
	head->cookie = cookie;
	fill_head(head, task, spans);
	set_kernel_depth(head,
			 bpf_get_stack(context, head->kernel_pcs, sizeof(head->kernel_pcs), 0));
	return head;
}

/* As struct bpf_perf_event_data, whose header is for one CPU. */
struct overflow {
	uint64_t registers[KERNEL_REGISTER_WORDS];
	uint64_t period, address;
};

SEC("perf_event")
int on_overflow(struct overflow *overflow)
{
	uint32_t pid = pid_in_scope(bpf_get_current_task_btf());
	struct cpu_state *state = bpf_map_lookup_elem(&cpu_states, &(uint32_t){0});
	struct head_part *head =
		pid && state ? take_sample(overflow, pid, state, bpf_get_attach_cookie(overflow))
			     : NULL;
	if (!head)
		return 0;
	const struct perf_sample_data *data =
		BPF_CORE_READ((struct bpf_perf_event_data_kern *)overflow, data);
	head->period = overflow->period;
	head->address = overflow->address;
	head->precise_pc = overflow->registers[USER_PC];
	head->latency = BPF_CORE_READ(data, weight.full);
	head->source = BPF_CORE_READ(data, data_src.val);
	submit(head);
	return 0;
}

/* Returns how many hits the sample stands for, or 0 if none is due. */
static ALWAYS_INLINE uint32_t count_hit(struct tracepoint_pace *pace, uint32_t fixed_period)
{
	if (++pace->pending < (fixed_period ?: pace->period))
		return 0;
	uint64_t now = bpf_ktime_get_ns(), gap = now - pace->sampled_at;
	uint64_t hits = pace->pending, fitting = hits * settings.interval / (gap + 1);
	if (fitting > 2 * hits)
		fitting = 2 * hits;
	if (fitting > LONGEST_TRACEPOINT_PERIOD)
		fitting = LONGEST_TRACEPOINT_PERIOD;
	/* Unevenly, so as not to fall into step with a loop. */
	*pace = (struct tracepoint_pace){now, fitting / 2 + bpf_get_prandom_u32() % (fitting + 1)};
	return hits;
}

/* It runs at every hit on every CPU. Returning 1 leaves the hit to others who listen. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
	struct cpu_state *state = state_if_on();
	uint32_t pid = state ? pid_in_scope(bpf_get_current_task_btf()) : 0;
	if (!pid || (settings.cgroup && !is_in_cgroup(bpf_get_current_task_btf())))
		return 1;
	uint64_t cookie = bpf_get_attach_cookie(context);
	uint32_t hits = count_hit(&state->tracepoints[cookie % EVENT_NUMBERS], cookie >> 32);
	struct head_part *head = hits ? take_sample(context, pid, state, cookie) : NULL;
	if (head) {
		head->period = hits;
		head->address = 0;
		submit(head);
	}
	return 1;
}
