/* Deadlocks, and programs in which every thread waits. */
#include "analyses/threading/rules.h"

enum {
	/* A thread that is killed in a wait runs for a moment after it. */
	LONGEST_FAREWELL = 100 * NS_PER_MS,
	SHORTEST_HANG = 300 * NS_PER_MS,
	MOST_STACKS_SHOWN = 8,
	LONGEST_RETRY = NS_PER_MS,
};

typedef VECTOR(struct finding_stack) finding_stack_list;

/* The wait that the thread never got over, or NULL. */
static const struct segment *last_wait(const struct thread_line *line, uint64_t shortest)
{
	for (size_t i = line->segments.count; i-- > 1;) {
		const struct segment *segment = &line->segments.items[i - 1];
		if (segment_end(segment) + LONGEST_FAREWELL < line_end(line))
			break;
		if (segment->activity == ACTIVITY_WAITING && segment_length(segment) >= shortest)
			return segment;
	}
	return NULL;
}

static const struct segment *deadlocked_wait(const struct study *study, thread_id thread)
{
	const struct segment *wait =
		last_wait(&study->profile->timeline->threads.items[thread], LONGEST_FAREWELL / 2);
	return wait && (wait->flags & EVENT_DEADLOCKED) ? wait : NULL;
}

/* A runtime may wake a thread now and then, only for it to wait on. */
static uint64_t length_with_retries(const struct profile *profile, thread_id id,
				    const struct segment *wait)
{
	const struct segment *first = wait;
	for (const struct segment *before = wait;
	     before-- > profile->timeline->threads.items[id].segments.items &&
	     profile->subjects.items[wait->subject].sync_kind == SYNC_MONITOR;) {
		if (before->activity == ACTIVITY_WAITING &&
		    (before->subject != wait->subject || before->peer != wait->peer))
			break;
		if (before->activity == ACTIVITY_WAITING)
			first = before;
		else if (first->start - before->start > LONGEST_RETRY)
			break;
	}
	return segment_end(wait) - first->start;
}

static void describe_wait(const struct study *study, thread_id id, const struct segment *wait,
			  struct buffer *detail, finding_stack_list *stacks)
{
	const struct profile *profile = study->profile;
	put_format(detail, "%s%s has waited %.3f s in %s for %s", detail->count ? " " : "",
		   thread_label(study, id), ns_to_seconds(length_with_retries(profile, id, wait)),
		   study_function_name(study, stack_owner(profile, wait->stack)),
		   profile->subjects.items[wait->subject].name);
	AUTO_VECTOR text_list frames = {0};
	const struct profile_module *previous = NULL;
	for (struct stack_climb climb = {profile, wait->stack}; stack_climb_next(&climb);) {
		const struct profile_function *function = &profile->functions.items[climb.function];
		const struct profile_module *module = &profile->modules.items[function->module];
		/* The nameless insides of a runtime would crowd out the program's own frames. */
		if (!module->is_runtime || module->symbols.level >= SYMBOLS_NAMES)
			vector_push(&frames, function->name);
		else if (module != previous)
			vector_push(&frames, module->name);
		previous = module;
	}
	vector_push(stacks, (struct finding_stack){
				    profile->threads.items[id].name, profile->threads.items[id].tid,
				    arena_copy_items(study->arena, &frames), frames.count});
}

static void add_finding(const struct study *study, const char *title, struct buffer *detail,
			const finding_stack_list *stacks)
{
	study_add_finding(study, title, detail);
	struct finding *finding = vector_last(&study->findings->list);
	finding->stacks = arena_copy_items(study->arena, stacks);
	finding->stack_count = stacks->count;
	study_point_to(study, (struct evidence){"top-down", .metric = METRIC_WAIT_TIME});
}

/* A cycle counts only if none of its threads went on. */
static bool is_in_cycle(const struct study *study, thread_id first)
{
	thread_id id = first;
	for (size_t steps = 0; steps < study->profile->threads.count; steps++) {
		const struct segment *wait = deadlocked_wait(study, id);
		if (!wait || wait->peer == first)
			return wait;
		id = wait->peer;
	}
	return false;
}

static bool find_deadlocks(const struct study *study)
{
	bool has_found = false;
	bool *is_told = ARENA_NEW(study->arena, bool, study->profile->threads.count);
	for (thread_id first = 1; first < study->profile->threads.count; first++) {
		if (is_told[first] || !is_in_cycle(study, first))
			continue;
		AUTO(buffer) struct buffer detail = {0};
		AUTO_VECTOR finding_stack_list stacks = {0};
		const struct segment *wait;
		for (thread_id id = first; !is_told[id] && (wait = deadlocked_wait(study, id));
		     id = wait->peer) {
			is_told[id] = true;
			describe_wait(study, id, wait, &detail, &stacks);
			bool is_join = study->profile->subjects.items[wait->subject].sync_kind ==
				       SYNC_JOIN;
			put_format(&detail, is_join ? ", the end of %s." : ", which %s holds.",
				   thread_label(study, wait->peer));
		}
		put_text(&detail, stacks.count > 1 ? " Take the locks in one order everywhere."
						   : " Unlock it first, or make it recursive.");
		add_finding(study,
			    stacks.count > 1
				    ? STUDY_TEXT(study, "Deadlock: %zu threads wait for each other",
						 stacks.count)
				    : "Deadlock: a thread waits for a mutex that it holds",
			    &detail, &stacks);
		has_found = true;
	}
	return has_found;
}

static bool has_exited_by_itself(const struct profile *profile)
{
	enum {
		KILLED = 128
	};
	const struct fact *reason = profile_fact(profile, FACT_end_reason);
	return reason && text_equal(reason->text ?: "", END_REASON_EXIT) &&
	       profile_sum(profile, FACT_exit_status) <= KILLED;
}

static bool find_hang(const struct study *study)
{
	const struct timeline *timeline = study->profile->timeline;
	if (has_exited_by_itself(study->profile))
		return false;
	AUTO(buffer) struct buffer detail = {0};
	AUTO_VECTOR finding_stack_list stacks = {0};
	AUTO(map) struct map shown = {0};
	uint64_t length = UINT64_MAX, threads = 0;
	vector_each(line, &timeline->threads) {
		if (line_end(line) + LONGEST_FAREWELL < timeline->end)
			continue;
		const struct segment *wait = last_wait(line, SHORTEST_HANG);
		if (!wait)
			return false;
		length = MIN(length, segment_length(wait));
		threads++;
		if (stacks.count == MOST_STACKS_SHOWN || map_get(&shown, wait->stack))
			continue;
		map_put(&shown, wait->stack, true);
		describe_wait(study, line - timeline->threads.items, wait, &detail, &stacks);
		put_text(&detail, ".");
	}
	if (threads)
		add_finding(
			study,
			STUDY_TEXT(study,
				   "The program is idle or hung: %s waiting for the last %.3f s",
				   threads > 1 ? STUDY_TEXT(study, "all %s threads were",
							    text_of_count(study->arena, threads))
					       : "its thread was",
				   ns_to_seconds(length)),
			&detail, &stacks);
	return threads && share_of_elapsed(study, length) > 100 - NOTABLE_PERCENT;
}

bool find_deadlocks_and_hangs(const struct study *study)
{
	return find_deadlocks(study) || find_hang(study);
}
