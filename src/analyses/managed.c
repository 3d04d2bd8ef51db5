#include "analyses/managed.h"

#include "base/clock.h"
#include "base/text.h"

enum {
	COSTLY_GC_PERCENT = 15,
	LONG_PAUSES_PERCENT = 10,
	COSTLY_COMPILER_PERCENT = 25,
	UNOPTIMISED_PERCENT = 10,
};

const char *managed_runtimes(const struct profile *profile, struct arena *arena)
{
	AUTO(interner) struct interner names = {0};
	AUTO(buffer) struct buffer list = {0};
	vector_each(process, &profile->processes) {
		bool is_new = false;
		if (process->runtime)
			interner_add(&names, bytes_of_text(process->runtime), &is_new);
		if (is_new)
			put_format(&list, "%s%s", list.count ? ", " : "", process->runtime);
	}
	return list.count ? arena_strdup(arena, buffer_text(&list)) : NULL;
}

struct role_times managed_cpu_times(const struct selection *selection)
{
	struct role_times times = {0};
	vector_each(bucket, &selection->buckets)
		times.of[selection->contexts.items[bucket->context].role] +=
			bucket_cpu_time(bucket);
	return times;
}

static void study_garbage(const struct study *study, uint64_t cpu_time)
{
	struct gc_totals pauses = gc_totals_of(study->selection);
	double share = share_of_cpu_time(study, cpu_time);
	if (share < COSTLY_GC_PERCENT && share_of_run(study, pauses.time) < LONG_PAUSES_PERCENT)
		return;
	AUTO(buffer) struct buffer detail = {0};
	if (pauses.count)
		put_format(
			&detail,
			"It stopped the program %s time%s, for %.3f s in all and %.1f ms at most. ",
			text_of_count(study->arena, pauses.count), pauses.count == 1 ? "" : "s",
			ns_to_seconds(pauses.time), (double)pauses.longest / NS_PER_MS);
	put_text(&detail, "Allocate less, keep less alive, or give the heap more room.");
	study_add_finding(
		study, STUDY_TEXT(study, "Garbage collection takes %.0f%% of the CPU time", share),
		&detail);
	study_cite(study, pauses.count
				  ? (struct evidence){"gc-pauses"}
				  : (struct evidence){"bottom-up", .group_by = "role,function"});
}

static void study_debug_build(const struct study *study)
{
	const struct profile *profile = study->profile;
	uint32_t tier = interner_find(&profile->tiers, bytes_of_text(TIER_UNOPTIMISED));
	uint64_t cpu_time = 0;
	vector_each(bucket, &study->selection->buckets) {
		const struct profile_frame *leaf =
			&profile->frames.items[profile->stacks.items[bucket->stack].frame];
		cpu_time += tier && profile->places.items[leaf->first_place].tier == tier
				    ? bucket_cpu_time(bucket)
				    : 0;
	}
	double share = share_of_cpu_time(study, cpu_time);
	if (share < UNOPTIMISED_PERCENT)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "Code that is never optimised takes %.0f%% of the CPU time",
				share),
		     "That is what a Debug build gives, and its hotspots are not those of "
		     "the real program. Build it with -c Release.");
	study_cite(study, (struct evidence){"bottom-up", .metric = METRIC_CPU_TIME,
					    .group_by = "tier,function"});
}

void study_runtime(const struct study *study)
{
	study_debug_build(study);
	struct role_times times = managed_cpu_times(study->selection);
	if (times.of[THREAD_OF_GC])
		study_garbage(study, times.of[THREAD_OF_GC]);
	double share = share_of_cpu_time(study, times.of[THREAD_OF_COMPILER]);
	if (share < COSTLY_COMPILER_PERCENT)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "The JIT compiler takes %.0f%% of the CPU time", share),
		     "The program was still warming up. To see its steady state, profile a "
		     "longer run, or leave out the start with --time-filter; --filter "
		     "role=application shows its own work.");
	study_cite(study, (struct evidence){"bottom-up", .metric = METRIC_CPU_TIME,
					    .group_by = "role,function"});
}
