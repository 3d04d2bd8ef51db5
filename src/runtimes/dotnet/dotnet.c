#include "runtimes/dotnet/dotnet.h"

#include "base/clock.h"
#include "base/text.h"

#include "runtimes/dotnet/activity.h"
#include "runtimes/dotnet/library.h"
#include "runtimes/dotnet/listener.h"
#include "runtimes/dotnet/naming.h"

#define WITHOUT_EVENTS "has no names for its JIT code and no GC pauses, as "

#define WITHOUT_TABLES "has its JIT code unwound by frame pointers, so callers may be missing, as "

enum {
	/* The runtime sends its events every 100 ms, when it gets a CPU. */
	EVENT_DELAY_MS = 1000,
	ROUND_MS = 100,

	FIRST_RUNDOWN_GAP_MS = 1000,
};

struct dotnet {
	struct runtime base;
	struct listener *listener;
	struct listener_state heard;
	struct catalogue catalogue;
	struct bodies bodies;
	struct activity activity;
	uint64_t batch_started_at, next_round;
	uint64_t rundown_asked_at, rundown_gap;

	struct arena texts;
};

/* The kernel cuts the names. The pool's threads and the finalizer's run the program's code. */
static enum thread_role dotnet_role_of(const char *name)
{
	static const struct {
		const char *prefix;
		enum thread_role role;
	} roles[] = {
		{".NET Server GC", THREAD_OF_GC},	{".NET BGC", THREAD_OF_GC},
		{".NET Tiered", THREAD_OF_COMPILER},	{".NET EventPipe", THREAD_OF_RUNTIME},
		{".NET Debug", THREAD_OF_RUNTIME},	{".NET SynchMan", THREAD_OF_RUNTIME},
		{".NET SigHandler", THREAD_OF_RUNTIME}, {".NET TP Gate", THREAD_OF_RUNTIME},
	};
	array_each(known, roles)
		if (text_starts_with(name, known->prefix))
			return known->role;
	return THREAD_OF_APPLICATION;
}

static const char *find_problem(struct dotnet *dotnet)
{
	static const char *const failures[] = {
		[LISTENER_TURNED_OFF] = WITHOUT_EVENTS
		"its diagnostics are turned off; run it without DOTNET_EnableDiagnostics=0",
		[LISTENER_NO_SOCKET] =
			WITHOUT_EVENTS "it has no diagnostics socket; leave its diagnostics on, "
				       "and its TMPDIR writable and as it is",
		[LISTENER_DENIED] = WITHOUT_EVENTS
		"this user may not open its diagnostics socket; collect as its owner, or with sudo",
		[LISTENER_REFUSED] = WITHOUT_EVENTS
		"its runtime refused to send events; end other tools' sessions with it",
		[LISTENER_NO_ANSWER] = "may lack names of JIT code and GC pauses, as its "
				       "diagnostics socket did not answer in time; is it stopped?",
		[LISTENER_DAMAGED] = "may lack names of JIT code and GC pauses, as its stream of "
				     "events was damaged; collect again",
		[LISTENER_FLOODED] = "may lack names of JIT code, as its list of methods is over "
				     "128 MB; launch it under attune",
	};
	/* One that ended before it had run any code needs no excuse. */
	if (dotnet->heard.failure &&
	    (dotnet->bodies.by_address.count || dotnet->heard.failure != LISTENER_NO_SOCKET))
		return failures[dotnet->heard.failure];
	if (dotnet->base.memory.fd < 0)
		return WITHOUT_TABLES "reading its memory takes the right to trace it; let attune "
				      "launch it, or collect with sudo";
	if (bodies_distrust_layout(&dotnet->bodies))
		return WITHOUT_TABLES "its runtime keeps its unwind tables in an unknown way; "
				      "attune reads .NET 6 to 10";
	return dotnet->heard.lost_events
		       ? "may lack some GC pauses and owners of locks, as its runtime dropped "
			 "events; try a shorter run, or a less busy machine"
		       : NULL;
}

static void ask_for_rundown(struct dotnet *dotnet, uint64_t now)
{
	/* Each costs the process up to some tenths of a second. */
	if (dotnet->rundown_asked_at > dotnet->heard.listed_until ||
	    now < dotnet->rundown_asked_at + dotnet->rundown_gap)
		return;
	dotnet->rundown_gap = dotnet->rundown_gap * 2 ?: FIRST_RUNDOWN_GAP_MS * NS_PER_MS;
	dotnet->rundown_asked_at = now;
	listener_ask_for_rundown(dotnet->listener);
}

static int in_order_of_time(const void *left, const void *right)
{
	const struct clr_event *a = *(struct clr_event *const *)left,
			       *b = *(struct clr_event *const *)right;
	return COMPARE(a->time, b->time) ?: COMPARE(a, b);
}

static void take_events(struct dotnet *dotnet)
{
	AUTO(event_batch) struct event_batch batch = {0};
	dotnet->heard = listener_take(dotnet->listener, &batch);
	AUTO_VECTOR VECTOR(struct clr_event *) events = {0};
	vector_each(event, &batch.events)
		vector_push(&events, event);
	vector_sort(&events, in_order_of_time);
	vector_each(event, &events) {
		const struct compilation *compilation = catalogue_hear(&dotnet->catalogue, *event);
		if (compilation)
			bodies_hear_of(&dotnet->bodies, compilation);
		activity_hear(&dotnet->activity, *event);
	}
	dotnet->next_round = events.count ? 0 : dotnet->next_round;
}

/* Returns whether a method is waiting for a rundown. */
static bool name_bodies(struct dotnet *dotnet, uint64_t heard_until)
{
	bool is_over = dotnet->heard.is_over;
	bool needs_rundown = bodies_describe(&dotnet->bodies, is_over ? UINT64_MAX : heard_until,
					     is_over ? UINT64_MAX : dotnet->heard.listed_until);
	bodies_list(&dotnet->bodies);

	dotnet->base.problem = find_problem(dotnet);
	return needs_rundown;
}

static void start_batch(struct dotnet *dotnet, uint64_t now)
{
	dotnet->bodies.batch++;
	dotnet->batch_started_at = now;
}

static void dotnet_update(struct runtime *runtime, uint64_t now)
{
	struct dotnet *dotnet = (struct dotnet *)runtime;
	if (!dotnet->bodies.runtime) {
		dotnet->bodies = (struct bodies){runtime, &dotnet->catalogue};
		dotnet->activity.runtime = runtime;
		runtime->version = dotnet_version(runtime, &dotnet->texts);
	}
	start_batch(dotnet, now);
	/* One that only sleeps is left alone. */
	if (!dotnet->listener && (runtime->is_starting || runtime->is_sampled)) {
		dotnet->listener = listener_start(runtime->pid, runtime->records_waits);
		if (!runtime->is_starting)
			ask_for_rundown(dotnet, now);
	}
	if (dotnet->listener)
		take_events(dotnet);
	if (now < dotnet->next_round)
		return;
	dotnet->next_round = now + ROUND_MS * NS_PER_MS;
	remote_word(&runtime->memory, runtime->bias); /* to learn of its end */
	runtime->memory.has_ended |= runtime->memory.fd < 0 && dotnet->heard.is_over;
	uint64_t heard_until = now - EVENT_DELAY_MS * NS_PER_MS;
	if (dotnet->listener && (name_bodies(dotnet, heard_until) ||
				 (dotnet->catalogue.has_missed_start && !dotnet->rundown_asked_at)))
		ask_for_rundown(dotnet, now);
	activity_find_deadlocks(&dotnet->activity, heard_until);
}

static struct code_site dotnet_locate(struct runtime *runtime, const struct snapshot *snapshot,
				      struct run_addr pc, bool is_exact, struct run_addr floor)
{
	struct dotnet *dotnet = (struct dotnet *)runtime;
	/* Code that may be freed is good for a sample only if it was checked after that. */
	if (snapshot->time > dotnet->batch_started_at)
		start_batch(dotnet, clock_now());
	return bodies_locate(&dotnet->bodies, snapshot, pc, is_exact, floor);
}

static void dotnet_wind_down(struct runtime *runtime)
{
	struct dotnet *dotnet = (struct dotnet *)runtime;
	if (!dotnet->bodies.runtime)
		return;
	dotnet_update(runtime, clock_now());
	if (!dotnet->listener)
		return;
	if (dotnet->heard.lost_events && dotnet->bodies.undescribed.count)
		listener_ask_for_rundown(dotnet->listener);
	listener_ask_to_stop(dotnet->listener);
}

static void dotnet_finish(struct runtime *runtime)
{
	struct dotnet *dotnet = (struct dotnet *)runtime;
	if (!dotnet->listener)
		return;
	listener_join(dotnet->listener);
	take_events(dotnet);
	name_bodies(dotnet, UINT64_MAX);
	activity_finish(&dotnet->activity, clock_now());
}

static void dotnet_close(struct runtime *runtime)
{
	struct dotnet *dotnet = (struct dotnet *)runtime;
	listener_destroy(dotnet->listener);
	activity_deinit(&dotnet->activity);
	bodies_deinit(&dotnet->bodies);
	catalogue_deinit(&dotnet->catalogue);
	arena_deinit(&dotnet->texts);
}

const struct runtime_ops dotnet_ops = {
	.name = ".NET",
	.size = sizeof(struct dotnet),
	.needs_x86 = true,
	.may_rest = true,
	.recognises = dotnet_recognises,
	.does_without_memory = true,
	.role_of = dotnet_role_of,
	.update = dotnet_update,
	.locate = dotnet_locate,
	.wind_down = dotnet_wind_down,
	.finish = dotnet_finish,
	.close = dotnet_close,
};
