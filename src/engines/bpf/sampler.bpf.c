/* Runs in the timer interrupt of each CPU, and copies the live stack of a task that is in scope. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "engines/bpf/kernel_types.h"
#include "engines/bpf/protocol.h"
#include "engines/stack_bounds.h"

char licence[] SEC("license") = "Dual MIT/GPL";

const volatile struct sampler_settings settings SEC(".rodata.settings") = {0};

enum {
	DEEPEST_PID_NAMESPACE = 32,
	/* Above the ucontext lie the vector registers: 11 KB with AMX. */
	SIGNAL_FRAME_SEARCH = 16 << 10,
	SMALL_COPY = 64 << 10,
	/* The kernel's own record of it is the first stack pointer, which `_start` moves. */
	MAIN_STACK_SLACK = 128,
	ONE_TICK = 1 << 20,
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} samples SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct cpu_state);
} cpu_states SEC(".maps");

/* The live descendants of the root process, by their pids in the first namespace. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1 << 15);
	__type(key, int);
	__type(value, bool);
} descendants SEC(".maps");

static ALWAYS_INLINE bool read_target(uint32_t tid, uint64_t address, void *out, uint32_t size)
{
	(void)tid; /* it is the current thread */
	return bpf_probe_read_user(out, size, (const void *)address) == 0;
}

/* 0 for a task that our namespace does not see. */
static __noinline uint32_t id_in_our_namespace(const struct task_struct *task)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	uint32_t deepest = BPF_CORE_READ(pid, level);
	const char *numbers = (const char *)pid + bpf_core_field_offset(struct pid, numbers);
	for (uint32_t level = 0; level <= DEEPEST_PID_NAMESPACE && level <= deepest; level++) {
		const struct upid *id =
			(const void *)(numbers + (uint64_t)level * bpf_core_type_size(struct upid));
		if (BPF_CORE_READ(id, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

/* The pid of a task that is in scope, else 0. */
static ALWAYS_INLINE uint32_t pid_in_scope(const struct task_struct *task)
{
	uint32_t pid = id_in_our_namespace(BPF_CORE_READ(task, group_leader));
	int key = BPF_CORE_READ(task, tgid);
	return !settings.root_pid || pid == settings.root_pid ||
			       bpf_map_lookup_elem(&descendants, &key)
		       ? pid
		       : 0;
}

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

struct signal_search {
	uint64_t end, sp, interrupted_sp;
};

static long look_for_signal_context(uint32_t index, struct signal_search *search)
{
	struct signal_context context;
	uint64_t address = ((search->end - sizeof(context)) & ~UINT64_C(15)) - index * UINT64_C(16);
	if (address < search->sp || !read_target(0, address, &context, sizeof(context)))
		return 1;
	if (signal_switched_stacks(&context, search->sp))
		search->interrupted_sp = context.sp;
	return search->interrupted_sp != 0;
}

static long note_mapping_end(struct task_struct *task, struct vm_area_struct *mapping,
			     uint64_t *end)
{
	(void)task;
	*end = mapping->vm_end;
	return 0;
}

static ALWAYS_INLINE struct copied_span
bound(struct task_struct *task, const struct stack_clues *clues, struct stack_span span)
{
	uint64_t size = span.start ? size_to_copy(span, settings.stack_limit) : 0;
	uint64_t mapping_end = UINT64_MAX;
	if (size > SMALL_COPY && !is_on_main_stack(clues, span.start))
		bpf_find_vma(task, span.start, note_mapping_end, &mapping_end, 0);
	if (size > mapping_end - span.start)
		size = mapping_end - span.start;
	return (struct copied_span){span.start, size, span.start + size != span.end};
}

static ALWAYS_INLINE void plan_copies(struct task_struct *task, const struct pt_regs *registers,
				      struct copied_span copies[SPAN_COUNT])
{
	struct stack_clues clues = {
		.is_first_thread = task->pid == task->tgid,
		.main_stack_end = BPF_CORE_READ(task, mm, start_stack) + MAIN_STACK_SLACK,
		.thread_pointer = task->thread.fsbase,
	};
	struct stack_span current = {0}, suspended = {0};
	bpf_probe_read_kernel(&clues.go_register, sizeof(uint64_t), &registers->r14);
	bpf_probe_read_kernel(&current.start, sizeof(uint64_t), &registers->rsp);
	if (current.start - task->sas_ss_sp < task->sas_ss_size) {
		struct signal_search search = {task->sas_ss_sp + task->sas_ss_size, current.start};
		bpf_loop(SIGNAL_FRAME_SEARCH / 16, look_for_signal_context, &search, 0);
		current.end = search.end;
		suspended = (struct stack_span){search.interrupted_sp,
						end_of_native_stack(&clues, search.interrupted_sp)};
	} else {
		current.end = end_of_stack(&clues, current.start, &suspended);
	}
	copies[0] = bound(task, &clues, current);
	copies[1] = bound(task, &clues, suspended);
}

struct copy {
	struct part_header header;
	struct copied_span from;
	uint32_t span;
	uint32_t has_failed;
};

/* Page by page, since one absent page fails a whole read, and a large frame has many. */
static long copy_page(uint32_t index, struct copy *copy)
{
	uint64_t page = (copy->from.start & ~(uint64_t)(COPY_PAGE_SIZE - 1)) +
			(uint64_t)index * COPY_PAGE_SIZE;
	uint64_t start = index ? page : copy->from.start, end = copy->from.start + copy->from.size;
	if (start >= end)
		return 1;
	struct page_part *part = bpf_ringbuf_reserve(&samples, sizeof(*part), 0);
	if (!part) {
		copy->has_failed = true;
		return 1;
	}
	uint64_t size = (end < page + COPY_PAGE_SIZE ? end : page + COPY_PAGE_SIZE) - start;
	barrier_var(size);
	size = size > COPY_PAGE_SIZE ? COPY_PAGE_SIZE : size;
	part->header = copy->header;
	part->span = copy->span;
	part->page = index;
	part->offset = start - copy->from.start;
	part->size = size;
	if (bpf_probe_read_user(part->bytes, size, (const void *)start) == 0)
		bpf_ringbuf_submit(part, BPF_RB_NO_WAKEUP);
	else
		bpf_ringbuf_discard(part, BPF_RB_NO_WAKEUP);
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

SEC("perf_event")
int on_timer(struct bpf_perf_event_data *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	uint32_t pid = pid_in_scope(task);
	struct cpu_state *state = bpf_map_lookup_elem(&cpu_states, &(uint32_t){0});
	if (!pid || !state)
		return 0;

	const struct pt_regs *registers = (const void *)bpf_task_pt_regs(task);
	bool has_user_code = BPF_CORE_READ(task, mm) && !(task->flags & PF_KTHREAD);
	struct copied_span spans[SPAN_COUNT] = {0};
	if (has_user_code)
		plan_copies(task, registers, spans);
	uint64_t thinning =
		thinning_for((uint64_t)spans[0].size + spans[1].size, settings.interval);
	if (!is_due(state, thinning))
		return 0;

	struct copy copy = {{bpf_ktime_get_ns(), bpf_get_smp_processor_id()}};
#pragma unroll
	for (uint32_t span = 0; span < SPAN_COUNT; span++) {
		copy.span = span;
		copy.from = spans[span];
		bpf_loop(spans[span].size / COPY_PAGE_SIZE + 2, copy_page, &copy, 0);
	}
	struct head_part *head =
		copy.has_failed ? NULL : bpf_ringbuf_reserve(&samples, sizeof(*head), 0);
	if (!head) {
		state->lost_samples += thinning;
		return 0;
	}
	head->header = (struct part_header){copy.header.time, copy.header.cpu, true};
	head->pid = pid;
	head->tid = id_in_our_namespace(task);
	head->thinning = thinning;
	head->spans[0] = spans[0];
	head->spans[1] = spans[1];
	/* A read that fails leaves zeros. */
	bpf_probe_read_kernel(head->registers, sizeof(head->registers),
			      has_user_code ? registers : NULL);
	long size = bpf_get_stack(event, head->kernel_pcs, sizeof(head->kernel_pcs), 0);
	head->kernel_depth = size > 0 ? (uint64_t)size / sizeof(uint64_t) : 0;
	bool is_filling = bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) > settings.wakeup_size;
	bpf_ringbuf_submit(head, is_filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
	return 0;
}
