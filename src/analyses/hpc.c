#include "analyses/hpc.h"

#include "analyses/threading/rules.h"
#include "query/parallel/ranks.h"
#include "query/parallel/regions.h"

enum {
	HEAVY_PERCENT = 15,
	MOST_REGIONS = 3,
};

static void find_uneven_ranks(const struct study *study, const struct job_times *job)
{
	if (share_of_run(study, job_imbalance(job)) < NOTABLE_PERCENT)
		return;
	const char *slowest = rank_label(study->profile, job->slowest->thread, study->arena);
	bool is_held_up = job->slowest->preempted > job->mean.preempted + job_imbalance(job) / 2;
	findings_add(
		study->findings,
		STUDY_TEXT(study, "The ranks are out of balance: %.3f s could be gained",
			   ns_to_seconds(job_imbalance(job))),
		STUDY_TEXT(study,
			   "Outside MPI, %s takes %.3f s, %s %.3f s, and the mean rank %.3f s. %s",
			   slowest, ns_to_seconds(job->slowest->compute),
			   rank_label(study->profile, job->fastest->thread, study->arena),
			   ns_to_seconds(job->fastest->compute), ns_to_seconds(job->mean.compute),
			   is_held_up ? "The slowest was kept from its CPU for much of that: give "
					"each rank CPUs of its own."
				      : "The others wait for the slowest: even out their work."));
	study_point_to(study, (struct evidence){"ranks"});
}

static void find_communication(const struct study *study, const struct job_times *job)
{
	uint64_t rest = job->mean.mpi - MIN(job->mean.mpi, job_imbalance(job));
	if (share_of_run(study, rest) < HEAVY_PERCENT)
		return;
	const char *call = study->profile->functions.items[job->mean.top_call].name;
	findings_add(study->findings,
		     STUDY_TEXT(study,
				"MPI takes %.0f%% of the time, beyond what imbalance explains",
				share_of_run(study, rest)),
		     STUDY_TEXT(study,
				"Most is in %s, called from %s. Send fewer and larger messages, or "
				"overlap them with work; or else the slowest rank changes from "
				"step to step.",
				call, study_function_name(study, job->top_caller)));
	struct evidence callers = {"caller-callee", call, known_metric_key(KNOWN_wall_time)};
	study_point_to(study, callers);
}

static const char *advice_for(const struct region *region)
{
	if (region->overhead > MAX(region->imbalance, region->inner_waits))
		return "Most goes to the runtime's own work: hand out larger chunks.";
	if (region->inner_waits > region->imbalance)
		return "Its threads wait inside it, for locks or at barriers: use a reduction, "
		       "nowait or a dynamic schedule.";
	return "Its threads wait at its end: even out their work, as with schedule(dynamic). If it "
	       "is entered very often, fork further out.";
}

static void find_weak_regions(const struct study *study, const struct region_times *times)
{
	vector_each(region, &times->regions) {
		if (region >= times->regions.items + MOST_REGIONS ||
		    share_of_run(study, region->gain) < NOTABLE_PERCENT)
			break;
		struct place place = region->place;
		findings_add(
			study->findings,
			STUDY_TEXT(study, "The parallel region in %s%s could be %.3f s shorter",
				   study_function_name(study, place.function),
				   place.line ? STUDY_TEXT(study, " at line %u", place.line) : "",
				   ns_to_seconds(region->gain)),
			STUDY_TEXT(study, "It takes %.3f s on %.0f threads. %s",
				   ns_to_seconds(region->elapsed), region->threads,
				   advice_for(region)));
		study_point_to(study, (struct evidence){"regions"});
	}
}

static void find_serial_time(const struct study *study, const struct region_times *times)
{
	if (!times->regions.count || share_of_run(study, times->serial) < HEAVY_PERCENT)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "%.0f%% of the time is serial",
				share_of_run(study, times->serial)),
		     STUDY_TEXT(study,
				"For %.3f s one thread runs outside any parallel region, mostly in "
				"%s. No number of threads makes the run shorter than that.",
				ns_to_seconds(times->serial),
				study_function_name(study, times->top_serial_function)));
	struct evidence source = {"source",
				  study->profile->functions.items[times->top_serial_function].name};
	study_point_to(study, source);
}

static void find(const struct study *study)
{
	if (!study->profile->timeline)
		return;
	AUTO(job_times) struct job_times job;
	AUTO(region_times) struct region_times regions;
	job_times_init(&job, study->selection);
	region_times_init(&regions, study->selection);
	find_uneven_ranks(study, &job);
	find_communication(study, &job);
	find_weak_regions(study, &regions);
	find_serial_time(study, &regions);
	if (!query_is_filtered(study->selection->query))
		find_oversubscription(study);
	if (!job.ranks.count && !regions.regions.count)
		findings_add(study->findings, "Neither MPI nor OpenMP was seen",
			     "For threads of other kinds, 'attune collect threading' finds "
			     "imbalance and serial phases.");
	study_suggest(study, (struct evidence){"hotspots"});
}

const struct analysis hpc_analysis = {
	.name = "hpc-performance",
	.suffix = "hpc",
	.purpose = "MPI time and imbalance between ranks; serial time and gain per OpenMP region",
	.plan = {.interval = NS_PER_MS, .records_waits = true},
	.metric = METRIC_CPU_TIME,
	.groupings = (const char *const[]){"function", "rank,function", "host,rank,function",
					   "rank,thread,function", "module,function",
					   "thread,function", "process,thread,function", NULL},
	.find = find,
	.shows_parallel_runtimes = true,
};
