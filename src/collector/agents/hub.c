#include "collector/agents/hub.h"

#include "base/clock.h"
#include "base/text.h"
#include "collector/agents/injector.h"
#include "engines/platform/platform.h"
#include "engines/procfs.h"

enum {
	/* Allocations carry no time of their own, and take that of the round. */
	ROUND_PERIOD = 5 * NS_PER_MS,
	ROUND_PERIOD_FOR_ANNOTATIONS = 50 * NS_PER_MS,
	SEARCH_PERIOD = 100 * NS_PER_MS,
	MOST_QUESTIONS_AT_ONCE = 64,
};

struct error *hub_open(struct hub *hub, const struct plan *plan, struct recorder *recorder,
		       struct hub_owner owner)
{
	*hub = (struct hub){.owner = owner,
			    .house = {recorder, plan,
				      .devices = {&recorder->journal, &recorder->unwinder},
				      .is_paused = plan->starts_paused},
			    .patcher = {&hub->house, {plan}},
			    .probes = {clock_now(), platform_ticks()}};
	if (plan->agent_job == JOB_OF_CALLS && NATIVE_ISA == ISA_ARM64)
		return error_remedy(error_new("calls can be traced only on x86-64"),
				    "use hotspots, which samples the call tree");
	struct error *error = plan_agent_library(plan) ? door_open(&hub->door, plan) : NULL;
	if (!error || plan->agent_job != JOB_OF_ANNOTATIONS)
		return error;
	/* A collector that was carried somewhere alone still samples. */
	error_free(error);
	door_deinit(&hub->door);
	return NULL;
}

struct error *hub_release(struct hub *hub, struct launch *launch, uint64_t start_time)
{
	enum agent_job job = hub->house.plan->agent_job;
	struct journal *journal = &hub->house.recorder->journal;
	hub->launch = launch;
	hub->house.start_time = start_time;
	for (enum journal_series series = JOURNAL_WALL_TIME; series <= JOURNAL_HELD_BYTES; series++)
		if (job == (series <= JOURNAL_CALLS ? JOB_OF_CALLS : JOB_OF_HEAP))
			journal_declare(journal, series);
	if (hub->house.plan->allocation_interval)
		capture_write_number(journal->writer, FACT_allocation_interval,
				     hub->house.plan->allocation_interval);
	if (job != JOB_OF_CALLS || !injector_suits(launch))
		return launch_release(launch);
	const char *problem;
	TRY(injector_release(launch, hub->door.library, &problem));
	if (problem)
		house_note_untraced(&hub->house, 0, 0, problem);
	return NULL;
}

static void write_level(struct hub *hub, uint64_t level)
{
	if (level != hub->written_level)
		journal_add_event(&hub->house.recorder->journal, JOURNAL_HELD_BYTES,
				  (struct event){clock_now(), .value = level});
	hub->written_level = level;
}

/* The most that one process has held since the last time, beside what the others hold now. */
static void write_held_bytes(struct hub *hub)
{
	uint64_t held = 0, surplus = 0;
	vector_each(stay, &hub->stays) {
		struct heap_books *books = &(*stay)->heap.books;
		held += books->held;
		surplus = MAX(surplus, books->most_held - books->held);
		books->most_held = books->held;
	}
	if (held + surplus > hub->written_level)
		write_level(hub, held + surplus);
	write_level(hub, held);
}

/* Those of `pid`, or all if that is 0. */
static void see_off_leavers(struct hub *hub, uint32_t pid)
{
	for (size_t i = hub->stays.count; i-- > 0;) {
		struct stay *stay = hub->stays.items[i];
		if ((pid && stay->guest.pid != pid) || !guest_has_left(&stay->guest))
			continue;
		stay_read(stay);
		write_held_bytes(hub);
		stay_end(stay, &hub->probes, true);
		hub->stays.items[i] = hub->stays.items[--hub->stays.count];
		free(stay);
	}
}

/* The kernel cuts a process's name, and its file has the rest. */
static void find_process(struct hub *hub, uint32_t pid)
{
	struct task_status status = {0};
	procfs_read_status(pid, &status);
	AUTO(buffer) struct buffer contents = {0};
	const char *name = procfs_read_name(pid, &contents);
	AUTO_FREE char *link = must_format("/proc/%u/exe", pid);
	AUTO_FREE char *path = realpath(link, NULL);
	if (path && contents.count == KERNEL_NAME_LENGTH &&
	    strncmp(path_base_name(path), name, contents.count) == 0)
		name = path_base_name(path);
	tasks_apply(&hub->house.recorder->tasks,
		    &(struct task_news){TASK_FOUND, clock_now(), pid, pid, status.parent_pid,
					.name = name});
}

static bool welcome(struct hub *hub, const struct asked *asked, struct answer *answer)
{
	const struct plan *plan = hub->house.plan;
	hub->owner.drain_engine(hub->owner.context);
	see_off_leavers(hub, asked->pid);
	bool is_known = !plan_is_for_agents(plan);
	vector_each(stay, &hub->stays)
		is_known |= (*stay)->guest.pid == asked->pid;
	if (!is_known)
		find_process(hub, asked->pid);
	struct stay *stay = must_calloc(1, sizeof(*stay));
	answer->file = guest_init(&stay->guest, &hub->house, asked->pid, asked->message);
	if (answer->file < 0) {
		house_note_untraced(&hub->house, 0, 0,
				    "A process's agent got no memory to share with attune; see "
				    "ulimit -f, -n and -v");
		guest_deinit(&stay->guest);
		free(stay);
		return false;
	}
	hub->has_heard_root |= (pid_t)asked->pid == hub->launch->pid;
	stay_begin(stay, &hub->patcher);
	vector_push(&hub->stays, stay);
	answer->values[0] = stay->guest.id = ++hub->guests_seen;
	answer->values[1] = plan->agent_job;
	answer->values[2] = plan->allocation_interval;
	return true;
}

static bool answer_guest(struct hub *hub, struct stay *stay, const struct asked *asked,
			 struct answer *answer)
{
	const struct agent_message *message = asked->message;
	struct guest *guest = &stay->guest;
	switch (message->question) {
	case ASK_ROOM:
		stay_read(stay);
		return true;
	case ASK_PAUSE:
	case ASK_RESUME:
	case ASK_DETACH:
		hub->owner.obey(hub->owner.context, message->question);
		return true;
	case ASK_METHOD:
		patcher_hear_of_method(&hub->patcher, guest,
				       jit_list_add(&stay->methods, guest,
						    guest_translate_tid(guest, message->tid),
						    asked->rest));
		return true;
	case ASK_PATCHES:
		patcher_answer(&hub->patcher, guest, guest_translate_tid(guest, message->tid),
			       asked->rest, answer);
		return true;
	case ASK_MODULE:
	case ASK_RULE:
	case ASK_GENERATED:
	case ASK_CALL:
		unwind_help_answer(&hub->unwind_help, guest, message, answer);
		return true;
	default:
		return false;
	}
}

void hub_serve(struct hub *hub)
{
	struct asked asked;
	for (size_t turn = 0; turn < MOST_QUESTIONS_AT_ONCE && door_next(&hub->door, &asked);
	     turn++) {
		struct answer answer = {.file = -1};
		struct stay *asker = NULL;
		vector_each(stay, &hub->stays)
			asker = (*stay)->guest.id == asked.message->agent ? *stay : asker;
		bool is_answered = asked.message->question == ASK_HELLO
					   ? asked.pid && welcome(hub, &asked, &answer)
					   : asker && answer_guest(hub, asker, &asked, &answer);
		door_answer(&hub->door, &asked, is_answered ? &answer : NULL);
	}
}

static uint64_t own_cpu_time(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return timespec_ns(used);
}

/* It gets a hundredth of a CPU. By the wall clock, one preemption would put it off for seconds. */
static void search_for_strays(struct hub *hub, uint64_t now)
{
	uint64_t used_before = own_cpu_time();
	AUTO(map) struct map hosts = {0};
	vector_each(stay, &hub->stays)
		map_put(&hosts, (*stay)->guest.pid, true);
	strays_look(&hub->strays, &hub->house, hub->launch->pid, &hosts);
	hub->next_search = now + MAX((own_cpu_time() - used_before) * 100, (uint64_t)SEARCH_PERIOD);
}

uint64_t hub_update(struct hub *hub)
{
	if (!hub->door.is_open)
		return UINT64_MAX;
	vector_each(stay, &hub->stays)
		stay_read(*stay);
	uint64_t now = clock_now();
	bool is_exact = plan_is_for_agents(hub->house.plan);
	if (now >= hub->next_round) {
		hub->next_round = now + (is_exact ? ROUND_PERIOD : ROUND_PERIOD_FOR_ANNOTATIONS);
		see_off_leavers(hub, 0);
		write_held_bytes(hub);
		vector_each(stay, &hub->stays)
			if (now >= (*stay)->next_flush)
				stay_flush(*stay, &hub->probes);
	}
	if (is_exact && now >= hub->next_search)
		search_for_strays(hub, now);
	return hub->stays.count ? hub->next_round : is_exact ? hub->next_search : UINT64_MAX;
}

void hub_set_paused(struct hub *hub, bool is_paused)
{
	vector_each(stay, &hub->stays) {
		SHARED_STORE((*stay)->guest.memory->is_paused, is_paused);
		stay_read(*stay);
		stay_flush(*stay, &hub->probes);
	}
	hub->house.is_paused = is_paused;
}

void hub_write_progress(const struct hub *hub)
{
	static const struct {
		enum fact_key fact;
		enum agent_job job;
	} kinds[LOSS_COUNT] = {{FACT_lost_annotations},
			       {FACT_lost_allocations, JOB_OF_HEAP},
			       {FACT_lost_calls, JOB_OF_CALLS},
			       {FACT_lost_operations, JOB_OF_DEVICES}};
	struct capture_writer *writer = hub->house.recorder->journal.writer;
	enum agent_job job = hub->house.plan->agent_job;
	for (enum agent_loss loss = 0; hub->guests_seen && loss < LOSS_COUNT; loss++) {
		uint64_t count = hub->house.losses[loss];
		vector_each(stay, &hub->stays)
			count += SHARED_LOAD((*stay)->guest.memory->losses[loss]);
		if (!kinds[loss].job || kinds[loss].job == job)
			capture_write_number(writer, kinds[loss].fact, count);
	}
	if (job != JOB_OF_CALLS)
		return;
	capture_write_number(writer, FACT_traced_functions, hub->patcher.traced_functions);
	capture_write_number(writer, FACT_untraced_functions, hub->patcher.untraced_functions);
	capture_write_number(writer, FACT_probe_cost, hub->probes.cost);
	capture_write_number(writer, FACT_probe_time, hub->probes.time);
}

static bool has_seen_agent_loaded(const struct hub *hub)
{
	vector_each(object, &hub->house.recorder->unwinder.objects.all)
		if ((*object)->record.path && text_equal(path_base_name((*object)->record.path),
							 plan_agent_library(hub->house.plan)))
			return true;
	return false;
}

void hub_finish(struct hub *hub)
{
	if (!hub->door.is_open)
		return;
	bool has_turned_away = hub->door.has_turned_away;
	door_deinit(&hub->door);
	see_off_leavers(hub, 0);
	vector_each(stay, &hub->stays)
		stay_read(*stay);
	if (hub->stays.count)
		write_held_bytes(hub);
	vector_each(stay, &hub->stays) {
		stay_end(*stay, &hub->probes, false);
		free(*stay);
	}
	hub->stays.count = 0;
	if (!hub->launch)
		return;
	if (has_turned_away)
		house_note_untraced(&hub->house, 0, 0,
				    "A process's agent was not heard, as attune had too many files "
				    "open; see ulimit -Hn");
	else if (plan_is_for_agents(hub->house.plan) && !hub->has_heard_root)
		strays_note(&hub->house, path_base_name(hub->launch->program));
	else if (!hub->guests_seen && has_seen_agent_loaded(hub))
		house_note_untraced(&hub->house, 0, 0,
				    "The program's annotations and device calls were not heard, as "
				    "it has a seccomp filter or a network namespace of its own");
	if (hub->guests_seen)
		patterns_note_unmatched(&hub->patcher.patterns, &hub->house);
}

void hub_deinit(struct hub *hub)
{
	hub->launch = NULL;
	hub_finish(hub);
	vector_free(&hub->stays);
	patcher_deinit(&hub->patcher);
	unwind_help_deinit(&hub->unwind_help);
	strays_deinit(&hub->strays);
	guest_house_deinit(&hub->house);
}
