/* Counts and times the calls of each thread, from its probes. */
#include "agent/calls/nodes.h"
#include "agent/calls/patches.h"
#include "agent/calls/stubs.h"
#include "agent/start.h"
#include "base/inline.h"

enum {
	DEEPEST_CALL = 1 << 13,
	LONGEST_TAIL_CHAIN = 8,
	NEAR_FRAME = 256, /* bytes, within which two frames must be on one stack */
	MOST_FOREIGN_FRAMES = 64,
	CALIBRATION_ROUNDS = 15,
};

_Static_assert(FUNCTION_OF_CALIBRATION == 3, "as in probes.S");

void probed_nothing(void);
uintptr_t calls_enter(const uint32_t *body, uintptr_t *slot);
void calls_leave(uintptr_t slot);

static uint32_t inner_ticks, outer_ticks;

static inline uint64_t ticks_now(void)
{
	return __builtin_ia32_rdtsc();
}

/* The collector reads in the opposite order, so it never sees a stretch of time twice. */
static inline void charge_time(const struct call_state *calls, uint64_t now)
{
	struct call_node *clock = calls->clock;
	uint64_t since = clock->ticks;
	clock->ticks = now;
	KEEP_ORDER();
	node_at(clock->calls)->ticks += now > since ? now - since : 0;
}

static __attribute__((noinline)) uint32_t add_path(struct agent_thread *thread, uint32_t parent,
						   uint32_t function)
{
	struct call_state *calls = &thread->calls;
	uint32_t node = node_add_to_path(calls, parent, function, thread->task)
				?: node_without_callers(calls->frames->node, FUNCTION_PAST_PATHS,
							function, thread->task);
	calls->clock->ticks = ticks_now();
	return node;
}

static inline uint32_t node_of_call(struct agent_thread *thread, uint32_t parent, uint32_t function)
{
	return node_find(parent, function, thread->task) ?: add_path(thread, parent, function);
}

/* After a fork, it builds the path of the open calls anew. */
static __attribute__((noinline)) bool start_thread(struct agent_thread *thread)
{
	struct call_state *calls = &thread->calls;
	uint64_t mask = signals_block();
	calls->frames = calls->frames ?: map_memory(DEEPEST_CALL * sizeof(*calls->frames));
	uint32_t root = calls->frames ? node_add(0, FUNCTION_OF_THREAD, thread->tid) : 0;
	uint32_t clock = root ? node_add(root, FUNCTION_OF_CLOCK, 0) : 0;
	if (clock) {
		agent_link.memory->inner_ticks = inner_ticks;
		agent_link.memory->outer_ticks = outer_ticks;
		calls->frames[0] = (struct call_frame){UINTPTR_MAX, root};
		calls->clock = node_at(clock);
		for (uint32_t depth = 1; depth <= calls->depth; depth++)
			calls->frames[depth].node =
				node_of_call(thread, calls->frames[depth - 1].node,
					     calls->frames[depth].function)
					?: root;
		calls->clock->ticks = ticks_now();
		SHARED_STORE(calls->clock->calls, calls->frames[calls->depth].node);
	}
	signals_restore(mask);
	return clock;
}

/*
 * Drops the calls that an exception, a longjmp or a switch of stacks has left: those at or below
 * `slot`. Those that are all far below it are on another stack, as when a signal handler runs.
 */
static __attribute__((noinline)) void drop_left_calls(struct call_state *calls, uintptr_t slot)
{
	const struct call_frame *frames = calls->frames;
	uint32_t depth = calls->depth;
	while (depth && frames[depth].slot > slot && calls->depth - depth < MOST_FOREIGN_FRAMES)
		depth--;
	uint32_t innermost = depth;
	while (frames[depth].slot <= slot)
		depth--;
	if (depth < innermost && (depth || slot - frames[1].slot <= NEAR_FRAME))
		calls->depth = depth;
}

/* A tail call is shown below its caller, but a loop of them must not pile up. */
static __attribute__((noinline)) void shorten_tail_chain(struct call_state *calls, uintptr_t slot,
							 uint32_t function)
{
	uint32_t depth = calls->depth;
	for (; calls->frames[depth].slot == slot; depth--) {
		if (calls->frames[depth].function == function) {
			calls->depth = depth - 1;
			return;
		}
	}
	if (calls->depth - depth >= LONGEST_TAIL_CHAIN)
		calls->depth = depth + 1;
}

/* Time goes to the innermost open call, under the task that the thread is in now. */
static inline void go_on_in_innermost(struct agent_thread *thread)
{
	struct call_state *calls = &thread->calls;
	struct call_frame *frame = &calls->frames[calls->depth];
	if (UNLIKELY(node_at(frame->node)->task != thread->task) && calls->depth)
		frame->node = node_of_call(thread, frame[-1].node, frame->function) ?: frame->node;
	SHARED_STORE(calls->clock->calls, frame->node);
}

static void count_in(uint32_t node)
{
	if (UNLIKELY(!node))
		link_count_loss(LOSS_OF_CALLS);
	else
		node_at(node)->calls++;
}

static ALWAYS_INLINE uintptr_t open_call(struct agent_thread *thread, uintptr_t *slot,
					 uint32_t function, bool is_timed)
{
	struct call_state *calls = &thread->calls;
	bool is_tail_call = stub_at(*slot);
	if (UNLIKELY(is_tail_call && calls->frames[calls->depth].slot == (uintptr_t)slot))
		shorten_tail_chain(calls, (uintptr_t)slot, function);
	else if (UNLIKELY(calls->frames[calls->depth].slot <= (uintptr_t)slot))
		drop_left_calls(calls, (uintptr_t)slot);

	uint32_t depth = calls->depth + 1;
	uint32_t node = UNLIKELY(depth >= DEEPEST_CALL)
				? node_without_callers(calls->frames->node, FUNCTION_TOO_DEEP,
						       function, thread->task)
				: node_of_call(thread, calls->frames[depth - 1].node, function);
	count_in(node);
	is_timed &= node && depth < DEEPEST_CALL;
	const struct return_stub *stub = is_timed && !is_tail_call ? stub_for(*slot) : NULL;
	if (UNLIKELY(!stub) && is_timed && !is_tail_call) {
		stub = stub_create(*slot);
		calls->clock->ticks = ticks_now();
		is_timed = stub;
	}
	if (UNLIKELY(!is_timed)) {
		go_on_in_innermost(thread);
		return 0;
	}
	calls->frames[depth] = (struct call_frame){(uintptr_t)slot, node, function};
	KEEP_ORDER();
	calls->depth = depth;
	SHARED_STORE(calls->clock->calls, node);
	return (uintptr_t)stub;
}

static void clear_way_for_libunwind(struct agent_thread *thread, const uint32_t *body)
{
	struct call_state unused = {0}, *calls = thread ? &thread->calls : &unused;
	uint64_t mask = signals_block();
	calls->lacks_stubs = calls->are_ours = true;
	stubs_take_off_stack(patches_unwinder_at((uintptr_t)body));
	calls->are_ours = false;
	signals_restore(mask);
}

/* Functions that are watched for what they do to the stack or the code, traced or not. */
static __attribute__((noinline)) uintptr_t pass_landmark(struct agent_thread *thread,
							 uintptr_t *slot, const uint32_t *body)
{
	enum probe_kind kind = body[-1] >> FUNCTION_ID_BITS;
	uint32_t function = body[-1] & ((1U << FUNCTION_ID_BITS) - 1);
	const struct return_stub *present = stub_at(*slot);
	if (thread && function)
		open_call(thread, slot, function, false);
	/* A longjmp is a second return from setjmp, and is seen as that. */
	if (kind == PROBE_OF_SETJMP)
		return !thread || present ? 0 : (uintptr_t)(stub_for(*slot) ?: stub_create(*slot));
	if (present)
		*slot = present->address;
	if (kind == PROBE_OF_UNWINDER)
		stubs_register_frames(
			patches_unwinder_at((uintptr_t)body)[UNWINDER_REGISTER_FRAMES]);
	/* Also when the collector has gone, the open calls still return to stubs. */
	if (kind == PROBE_OF_LIBUNWIND)
		clear_way_for_libunwind(thread, body);
	if (!thread)
		return 0;
	if (kind == PROBE_OF_LOADER) {
		patches_update(thread);
		thread->calls.clock->ticks = ticks_now();
	}
	if (kind == PROBE_OF_THREAD_EXIT)
		thread->calls.depth = 0;
	drop_left_calls(&thread->calls, (uintptr_t)slot);
	if (kind == PROBE_OF_CATCH && thread->calls.lacks_stubs) {
		stubs_put_back(&thread->calls);
		thread->calls.lacks_stubs = false;
	}
	go_on_in_innermost(thread);
	return 0;
}

static inline struct agent_thread *thread_with_nodes(void)
{
	struct agent_thread *thread = thread_current();
	return UNLIKELY(thread && !thread->calls.clock && !start_thread(thread)) ? NULL : thread;
}

/* Returns the stub through which to call `body`, or 0 to jump there. */
uintptr_t calls_enter(const uint32_t *body, uintptr_t *slot)
{
	uint64_t now = ticks_now();
	uint32_t word = body[-1], function = word & ((1U << FUNCTION_ID_BITS) - 1);
	struct agent_thread *thread = thread_with_nodes();
	if (UNLIKELY(!thread || thread_is_busy(thread, (uintptr_t)slot))) {
		if (thread && thread->calls.are_ours)
			return 0;
		if (function && thread)
			count_in(node_without_callers(thread->calls.frames->node, FUNCTION_IN_PROBE,
						      function, thread->task));
		else if (function && agent_link.id && !link_is_closed())
			link_count_loss(LOSS_OF_CALLS);
		return word == function ? 0 : pass_landmark(NULL, slot, body);
	}
	thread->busy_at = (uintptr_t)slot;
	KEEP_ORDER();
	charge_time(&thread->calls, now);
	uintptr_t stub = UNLIKELY(word != function) ? pass_landmark(thread, slot, body)
						    : open_call(thread, slot, function, true);
	KEEP_ORDER();
	thread->busy_at = 0;
	return stub;
}

void calls_leave(uintptr_t slot)
{
	uint64_t now = ticks_now();
	struct agent_thread *thread = thread_with_nodes();
	if (UNLIKELY(!thread || thread_is_busy(thread, slot)))
		return;
	thread->busy_at = slot;
	KEEP_ORDER();
	struct call_state *calls = &thread->calls;
	charge_time(calls, now);
	const struct call_frame *frame = &calls->frames[calls->depth];
	if (UNLIKELY(frame->slot != slot || frame[-1].slot == slot))
		drop_left_calls(calls, slot);
	else
		calls->depth--;
	go_on_in_innermost(thread);
	KEEP_ORDER();
	thread->busy_at = 0;
}

static uint32_t median_of(const uint32_t values[CALIBRATION_ROUNDS])
{
	for (size_t i = 0;; i++) {
		size_t below = 0, equal = 0;
		for (size_t j = 0; j < CALIBRATION_ROUNDS; j++) {
			below += values[j] < values[i];
			equal += values[j] == values[i];
		}
		if (below <= CALIBRATION_ROUNDS / 2 && below + equal > CALIBRATION_ROUNDS / 2)
			return values[i];
	}
}

static void calibrate(const struct agent_thread *thread)
{
	probed_nothing();
	uint32_t root = thread->calls.frames->node, inner[CALIBRATION_ROUNDS],
		 outer[CALIBRATION_ROUNDS];
	const struct call_node *caller = node_at(root),
			       *callee = node_at(node_find(root, FUNCTION_OF_CALIBRATION, 0));
	for (size_t round = 0; round < CALIBRATION_ROUNDS; round++) {
		uint64_t inside = callee->ticks, outside = caller->ticks;
		for (size_t call = 0; call < CALIBRATION_CALLS; call++)
			probed_nothing();
		inner[round] = callee->ticks - inside;
		outer[round] = caller->ticks - outside;
	}
	agent_link.memory->inner_ticks = inner_ticks = median_of(inner);
	agent_link.memory->outer_ticks = outer_ticks = median_of(outer);
}

void job_start(void)
{
	const struct agent_thread *thread =
		agent_link.job == JOB_OF_CALLS && wipe_on_fork(&node_index, sizeof(node_index))
			? thread_with_nodes()
			: NULL;
	if (!thread)
		return;
	int failure = stubs_start();
	if (failure) {
		TELL(thread, NEWS_PATCH_FAILED, 0, -failure);
		return;
	}
	calibrate(thread);
	patches_update(thread);
}
