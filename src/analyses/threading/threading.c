#include "analyses/threading/threading.h"

#include "analyses/managed.h"
#include "analyses/threading/rules.h"

static void find(const struct study *study)
{
	if (!study->profile->timeline)
		return;
	bool is_whole = !query_is_filtered(study->selection->query);
	if (is_whole && find_deadlocks_and_hangs(study))
		return;
	find_contention(study);
	if (is_whole) {
		find_oversubscription(study);
		find_imbalance_and_serial_phases(study);
		find_critical_work(study);
	}
	study_runtime(study);
	study_spin(study);
	study_suggest(study, (struct evidence){"critical-path"});
}

const struct analysis threading_analysis = {
	.name = "threading",
	.suffix = "tr",
	.purpose = "locks and waits, concurrency, and the critical path",
	.plan = {.interval = NS_PER_MS, .records_waits = true},
	.metric = METRIC_WAIT_TIME,
	.groupings = (const char *const[]){"sync_object,function", "sync_kind,sync_object,function",
					   "thread,sync_object,function", "waker,function",
					   "function", "module,function", "thread,function",
					   "process,thread,function", "state,function",
					   "role,function", NULL},
	.find = find,
};
