#include "engines/engine.h"

#include "base/text.h"
#include "engines/perf/perf_engine.h"

/* Best first. */
static const struct engine_ops *const engines[] = {&perf_engine_ops};

struct error *engine_open(const struct plan *plan, pid_t pid, struct engine **engine)
{
	struct error *refusal = NULL;
	array_each(ops, engines) {
		if (plan->engine && !text_equal(plan->engine, (*ops)->name))
			continue;
		error_free(refusal);
		refusal = (*ops)->open(plan, pid, engine);
		if (!refusal)
			return NULL;
	}
	return refusal
		       ?: error_remedy(
				  error_new("this version has no engine named '%s'", plan->engine),
				  "use --engine perf, or leave the option out");
}
