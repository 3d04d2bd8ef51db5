#include "engines/engine.h"

#include "base/text.h"
#include "engines/bpf/bpf_engine.h"
#include "engines/perf/perf_engine.h"
#include "engines/procfs.h"
#include "engines/ptrace/ptrace_engine.h"
#include "model/records.h"

static const struct engine_ops *const engines[] = {&bpf_engine_ops, &perf_engine_ops,
						   &ptrace_engine_ops};

/* bpf has a timer on each CPU, so with one for each rank, each rank would be stopped by all. */
static const struct engine_ops *const engines_of_ranks[ARRAY_SIZE(engines)] = {
	&perf_engine_ops, &bpf_engine_ops, &ptrace_engine_ops};

static struct error *open_nothing(struct engine *engine, const struct plan *plan)
{
	engine->interval = plan->interval;
	return procfs_check();
}

static void pause_nothing(struct engine *engine, bool is_paused)
{
	(void)engine;
	(void)is_paused;
}

static void drain_nothing(struct engine *engine, const struct engine_sink *sink)
{
	(void)engine;
	(void)sink;
}

static void close_nothing(struct engine *engine)
{
	(void)engine;
}

/* For a plan under which agents tell everything. */
static const struct engine_ops idle_ops = {ENGINE_OF_AGENTS,	   .size = sizeof(struct engine),
					   .open = open_nothing,   .set_paused = pause_nothing,
					   .drain = drain_nothing, .stop = drain_nothing,
					   .close = close_nothing};

const struct engine_ops *engine_ops_at(size_t index)
{
	return index < ARRAY_SIZE(engines) ? engines[index] : NULL;
}

static struct error *check_fitness(const struct engine_ops *ops, const struct plan *plan,
				   const struct event_set *events)
{
	if (plan->records_io && !ops->sees_io)
		return error_remedy(error_new("%s does not see system calls", ops->name),
				    "use --engine bpf or ptrace");
	for (size_t i = 0; events && !ops->samples_events && i < events->count; i++)
		if (events->items[i].is_required)
			return error_remedy(error_new("%s cannot sample events", ops->name),
					    "use --engine perf, or run attune with sudo");
	return NULL;
}

struct error *engine_open_with(const struct engine_ops *ops, const struct plan *plan,
			       const struct scope *scope, struct event_set *events,
			       struct engine **opened)
{
	TRY(check_fitness(ops, plan, events));
	struct engine *engine = must_calloc(1, ops->size);
	*engine = (struct engine){ops, *scope, ops->samples_events ? events : NULL};
	struct error *error = ops->open(engine, plan);
	if (error)
		engine_close(engine);
	else
		*opened = engine;
	return error;
}

static struct error *open_named(const struct plan *plan, const struct scope *scope,
				struct event_set *events, struct engine **engine)
{
	array_each(ops, engines)
		if (text_equal(plan->engine, (*ops)->name))
			return engine_open_with(*ops, plan, scope, events, engine);
	return error_remedy(error_new("this version has no engine named '%s'", plan->engine),
			    "leave --engine out");
}

struct error *engine_open(const struct plan *plan, const struct scope *scope,
			  struct event_set *events, struct engine **engine)
{
	if (plan_is_for_agents(plan))
		return engine_open_with(&idle_ops, plan, scope, events, engine);
	if (plan->engine)
		return open_named(plan, scope, events, engine);
	AUTO(buffer) struct buffer refusals = {0}, remedy = {0};
	const struct engine_ops *const *order = plan->is_one_of_many ? engines_of_ranks : engines;
	for (const struct engine_ops *const *ops = order; ops < order + ARRAY_SIZE(engines);
	     ops++) {
		if (scope->kind == SCOPE_SYSTEM && (*ops)->disturbs) {
			put_format(&remedy,
				   "; --engine %s needs none of that, but traces every process",
				   (*ops)->name);
			continue;
		}
		struct error *refusal = engine_open_with(*ops, plan, scope, events, engine);
		if (!refusal) {
			(*engine)->refusals =
				refusals.count ? must_strdup(buffer_text(&refusals)) : NULL;
			return NULL;
		}
		put_format(&refusals, "%s%s", refusals.count ? "; " : "", refusal->message);
		remedy.count = 0;
		put_text(&remedy, refusal->remedy ?: "run attune with sudo");
		error_free(refusal);
	}
	return error_remedy(error_new("no engine can sample this: %s", buffer_text(&refusals)),
			    "%s. 'attune doctor' has the other remedies", buffer_text(&remedy));
}

void engine_set_recipe(struct engine *engine, uint32_t tid, const struct recipe *recipe)
{
	recipe_book_set(&engine->recipes, tid, recipe);
	if (engine->ops->set_recipe)
		engine->ops->set_recipe(engine, tid, recipe);
}

void engine_set_script(struct engine *engine, uint32_t pid, const struct script_recipe *recipe)
{
	script_book_set(&engine->scripts, pid, recipe);
	if (engine->ops->set_script)
		engine->ops->set_script(engine, pid, recipe);
}

void engine_close(struct engine *engine)
{
	if (!engine)
		return;
	engine->ops->close(engine);
	recipe_book_deinit(&engine->recipes);
	script_book_deinit(&engine->scripts);
	vector_free(&engine->wakeups);
	free(engine->kernel_refusal);
	free(engine->refusals);
	free(engine);
}
