#include "analyses/offload/offload.h"

#include "analyses/culprit.h"
#include "analyses/hotspots.h"
#include "query/devices/use.h"

enum {
	HEAVY_PERCENT = 20,
};

static void find_heavy_transfers(const struct study *study)
{
	AUTO(device_totals) struct device_totals totals;
	device_totals_init(&totals, study->selection);
	uint64_t transfers = totals.sum[USE_TRANSFERRING],
		 alone = transfers - totals.sum[USE_OVERLAPPING];
	/* A trace without kernels may only have left them out. */
	if (transfers <= totals.sum[USE_COMPUTING] || !totals.sum[USE_COMPUTING] ||
	    share_of_run(study, alone) < NOTABLE_PERCENT)
		return;
	AUTO(ranking) struct ranking kinds = {0};
	rank_values(study, METRIC_TRANSFER_TIME, KEY_kernel, &kinds);
	findings_add(study->findings, "Transfers outweigh compute",
		     STUDY_TEXT(study,
				"They take %.3f s, %.3f s of it with no kernel running, and "
				"kernels %.3f s. The most is %s. "
				"Keep the data on the device between kernels, move only what has "
				"changed, or use a second queue to move it meanwhile.",
				ns_to_seconds(transfers), ns_to_seconds(alone),
				ns_to_seconds(totals.sum[USE_COMPUTING]),
				study->profile->subjects.items[kinds.best].name));
	study_point_to(study, (struct evidence){"bottom-up", .metric = METRIC_TRANSFER_TIME});
}

static void find_slow_builds(const struct study *study)
{
	struct culprit culprit = culprit_of(study, METRIC_BUILD_TIME, NULL);
	if (share_of_run(study, culprit.total) < HEAVY_PERCENT)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study,
				"Building and loading the device's code takes %.0f%% of the time",
				share_of_run(study, culprit.total)),
		     STUDY_TEXT(study,
				"That is %.3f s, the most in %s. Keep the built binary between "
				"runs, or prepare the input meanwhile.",
				ns_to_seconds(culprit.total), culprit_place(study, &culprit)));
	study_cite(study, (struct evidence){"bottom-up", .metric = METRIC_BUILD_TIME});
}

static void find_deciding_kernel(const struct study *study)
{
	const char *metric = known_metric_key(KNOWN_critical_time);
	AUTO(ranking) struct ranking kernels = {0};
	rank_values(study, metric, KEY_kernel, &kernels);
	if (share_of_run(study, kernels.best_weight) < HEAVY_PERCENT)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "%s decides %.0f%% of the elapsed time",
				study->profile->subjects.items[kernels.best].name,
				share_of_run(study, kernels.best_weight)),
		     STUDY_TEXT(study,
				"For %.3f s the run waits for it to start and to finish. All that "
				"the devices do decides %.3f s.",
				ns_to_seconds(kernels.best_weight),
				ns_to_seconds(kernels.total - map_get(&kernels.weights, 0))));
	study_cite(study, (struct evidence){"critical-path"});
}

static void find(const struct study *study)
{
	if (!profile_uses_devices(study->profile)) {
		findings_add(study->findings,
			     "No work on a device was seen, so this is a profile of the CPU",
			     "The program gave none to OpenCL or CUDA, or there is no driver. "
			     "OpenCL is seen only through a "
			     "loader that takes layers, such as the system's libOpenCL.so.1.");
		hotspots_analysis.find(study);
		return;
	}
	if (!query_is_filtered(study->selection->query)) {
		find_needless_waits(study);
		find_tiny_launches(study);
		find_idle_device(study);
	}
	find_heavy_transfers(study);
	find_slow_builds(study);
	find_deciding_kernel(study);
	study_suggest(study, (struct evidence){"hotspots", .group_by = "kernel"});
}

const struct analysis offload_analysis = {
	.name = "offload",
	.suffix = "off",
	.purpose = "kernels and transfers of GPUs and FPGAs, and the host code that keeps them "
		   "waiting",
	.plan = {.interval = NS_PER_MS, .records_waits = true, .agent_job = JOB_OF_DEVICES},
	.metric = METRIC_DEVICE_TIME,
	.groupings = (const char *const[]){"kernel,function", "device,queue,kernel", "function",
					   "module,function", "thread,function",
					   "sync_object,function", "process,thread,function", NULL},
	.find = find,
};
