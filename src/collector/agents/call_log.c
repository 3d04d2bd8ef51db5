#include "collector/agents/call_log.h"

#include "base/clock.h"
#include "engines/platform/platform.h"

enum {
	LEAST_TICKS = 2
};

static frame_id frame_of(const struct call_log *log, uint32_t function)
{
	static const enum walk_end reasons[FIRST_TRACED_FUNCTION] = {
		[FUNCTION_IN_PROBE] = WALK_IN_PROBE,
		[FUNCTION_TOO_DEEP] = WALK_TOO_DEEP,
		[FUNCTION_PAST_PATHS] = WALK_PAST_PATHS};
	struct unwinder *unwinder = &log->guest->house->recorder->unwinder;
	if (function >= FIRST_TRACED_FUNCTION)
		return patcher_frame(log->patcher, function);
	return reasons[function] ? stacks_intern_frame(&unwinder->stacks,
						       objects_truncation(&unwinder->objects,
									  reasons[function]),
						       (struct image_addr){0})
				 : 0;
}

static void learn(struct call_log *log, uint32_t index)
{
	const struct call_node *shared = &log->guest->memory->nodes[index];
	struct logged_node node = {.function = SHARED_LOAD(shared->function), .is_known = true};
	node.parent = shared->parent;
	node.task = shared->task;
	if (node.function == FUNCTION_OF_THREAD) {
		/* The ring is yet to tell of a thread that has only just started. */
		node.is_known = map_get(&log->guest->index_by_own_tid, node.task);
		node.thread = node.is_known ? guest_thread_of(log->guest, node.task) : 0;
		node.parent = node.task = 0;
	} else if (node.function && node.parent < index && log->nodes.items[node.parent].is_known) {
		const struct logged_node *parent = &log->nodes.items[node.parent];
		frame_id frame = frame_of(log, node.function);
		node.thread = parent->thread;
		node.stack =
			frame ? stacks_intern_call(&log->guest->house->recorder->unwinder.stacks,
						   (struct stack){parent->stack, frame})
			      : 0;
	} else {
		return;
	}
	log->nodes.items[index] = node;
}

static void read_nodes(struct call_log *log)
{
	const struct agent_memory *memory = log->guest->memory;
	vector_extend_to(&log->nodes,
			 MIN((size_t)SHARED_LOAD(memory->node_count) + 2, (size_t)MOST_CALL_NODES));
	for (uint32_t index = 1; index < log->nodes.count; index++) {
		struct logged_node *node = &log->nodes.items[index];
		if (!node->is_known)
			learn(log, index);
		if (!node->is_known || !node->stack)
			continue;
		node->calls = SHARED_LOAD(memory->nodes[index].calls);
		node->ticks = SHARED_LOAD(memory->nodes[index].ticks);
		node->callee_calls = 0;
		log->nodes.items[node->parent].callee_calls += node->calls;
	}
}

/* A call that is still open has been taking time since its thread's last probe. */
static void add_open_time(struct call_log *log, uint64_t now)
{
	vector_each(node, &log->nodes) {
		if (!node->is_known || node->function != FUNCTION_OF_CLOCK)
			continue;
		const struct call_node *clock = &log->guest->memory->nodes[node - log->nodes.items];
		const struct live_thread *thread = guest_live_thread(log->guest, node->thread);
		uint64_t current = SHARED_LOAD(clock->calls), since = SHARED_LOAD(clock->ticks);
		if (thread && !thread->record.end_time && current < log->nodes.count && now > since)
			log->nodes.items[current].ticks += now - since;
	}
}

/* The most that it has been so far. */
static uint64_t take_growth(uint64_t *written, uint64_t total)
{
	uint64_t growth = total - MIN(*written, total);
	*written += growth;
	return growth;
}

void call_log_flush(struct call_log *log, struct probe_accounts *accounts)
{
	struct guest *guest = log->guest;
	struct journal *journal = &guest->house->recorder->journal;
	uint64_t now = clock_now(), ticks = platform_ticks();
	double tick =
		(double)(now - accounts->start_time) / (double)(ticks - accounts->start_ticks ?: 1);
	uint64_t inner = guest->memory->inner_ticks, outer = guest->memory->outer_ticks;
	accounts->cost = (uint64_t)((double)(inner + outer) * tick / CALIBRATION_CALLS + 0.5)
				 ?: accounts->cost;
	read_nodes(log);
	add_open_time(log, ticks);
	vector_each(node, &log->nodes) {
		subject_id task = node->stack ? guest_task(guest, node->task) : 0;
		if (!node->stack || (node->task && !task && !guest->memory->is_closed))
			continue;
		/* No call takes no time, and one that did would drop out of the trees. */
		uint64_t most = node->ticks - MIN(node->ticks, node->calls * LEAST_TICKS);
		uint64_t of_probes =
			MIN((node->calls * inner + node->callee_calls * outer) / CALIBRATION_CALLS,
			    most);
		uint64_t calls = take_growth(&node->written_calls, node->calls);
		uint64_t own = take_growth(&node->written_ticks, node->ticks - of_probes);
		of_probes = take_growth(&node->written_probe_ticks, of_probes);
		if (guest->house->is_paused)
			continue;
		accounts->time += (uint64_t)((double)of_probes * tick);
		struct event event = {log->since,
				      MAX(now - log->since, UINT64_C(1)),
				      (uint64_t)((double)own * tick) ?: own > 0,
				      .thread = guest->threads.items[node->thread].id,
				      .stack = node->stack,
				      .subject = task};
		if (event.value)
			journal_add_event(journal, JOURNAL_WALL_TIME, event);
		event.value = calls;
		if (calls)
			journal_add_event(journal, JOURNAL_CALLS, event);
	}
	log->since = now;
}

void call_log_deinit(struct call_log *log)
{
	vector_free(&log->nodes);
}
