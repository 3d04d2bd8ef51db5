#include "analyses/quality.h"

#include <inttypes.h>
#include <math.h>

#include "analyses/event_quality.h"
#include "analyses/exact/exact.h"
#include "base/clock.h"
#include "base/text.h"

/* A smaller gap between the samples and the kernel's accounts is noise. */
enum {
	NOTABLE_GAP_PERCENT = 5,
	NOTABLE_GAP_SAMPLES = 20
};

static void note_truncations(const struct selection *selection, struct arena *arena,
			     text_list *notes)
{
	const struct profile *profile = selection->profile;
	AUTO_FREE uint64_t *counts = must_calloc(profile->functions.count, sizeof(*counts));
	uint64_t weight = 0;
	bool is_sampled = profile->is_sampled && selection->metric == KNOWN_cpu_time;
	vector_each(bucket, &selection->buckets) {
		uint32_t mark = profile_truncation(profile, bucket->stack);
		if (mark) {
			counts[mark] +=
				is_sampled ? bucket->samples : bucket_lead(selection, bucket);
			weight += bucket_lead(selection, bucket);
		}
	}
	const struct metric *lead = &profile->metrics.items[selection->metric];
	bool is_time = metric_column_type(lead) == COLUMN_TIME;
	if (!weight || (!is_time && selection->metric < profile->metrics.known_count))
		return;
	AUTO(buffer) struct buffer reasons = {0};
	for (size_t id = 1; id < profile->functions.count; id++)
		if (counts[id])
			put_format(&reasons, "%s%s under %s", reasons.count ? ", " : "",
				   is_sampled || !is_time
					   ? text_of_count(arena, counts[id])
					   : arena_format(arena, "%.1f ms",
							  (double)counts[id] / NS_PER_MS),
				   profile->functions.items[id].name);
	NOTE("%s of %s is in truncated stacks, so the totals of their outer callers are too "
	     "low: %s.",
	     text_of_percent(arena, percent_of(weight, selection->totals[selection->metric])),
	     is_time ? "the time" : arena_format(arena, "'%s'", lead->title),
	     buffer_text(&reasons));
}

static void note_coverage(const struct profile *profile, struct arena *arena, text_list *notes)
{
	const struct fact *limit = profile_fact(profile, FACT_data_limit_time);
	const struct fact *detach = profile_fact(profile, FACT_detach_time);
	uint64_t start =
		profile->start_time - profile->parts.items[0].part->facts[FACT_clock_offset].number;
	if (detach)
		NOTE("The program ended the collection after %.3f s, by detaching.",
		     ns_to_seconds(detach->number - start));
	else if (limit)
		NOTE("The result reached its --data-limit after %.3f s, and sampling stopped.",
		     ns_to_seconds(limit->number - start));
	else if (profile_sum(profile, FACT_paused_time))
		NOTE("Sampling was paused for %.3f s.",
		     ns_to_seconds(profile_sum(profile, FACT_paused_time)));
	if (profile->kept_from)
		NOTE("--ring-buffer dropped the first %.3f s.", ns_to_seconds(profile->kept_from));
	uint64_t refused = profile_sum(profile, FACT_refused_processes);
	if (refused)
		NOTE("Processes that could not be sampled, such as other users': %s. To include "
		     "them, collect with sudo.",
		     text_of_count(arena, refused));
	refused = profile_sum(profile, FACT_refused_threads);
	if (refused)
		NOTE("Threads that Windows did not let attune open, whose time is missing: %s. To "
		     "include them, collect as an administrator.",
		     text_of_count(arena, refused));
}

static void note_job(const struct profile *profile, struct arena *arena, text_list *notes)
{
	const struct fact *ranks = profile_fact(profile, FACT_rank_count);
	if (!ranks)
		return;
	if (ranks->number > profile->parts.count)
		NOTE("This result has %s of the job's %s ranks.",
		     text_of_count(arena, profile->parts.count),
		     text_of_count(arena, ranks->number));
	size_t strangers = 0;
	vector_each(part, &profile->parts)
		strangers += !text_equal(part->part->facts[FACT_job].text ?: "",
					 profile->parts.items[0].part->facts[FACT_job].text ?: "");
	if (strangers)
		NOTE("Parts that are from another job than the first: %s.",
		     text_of_count(arena, strangers));
	if (profile->host_count > 1 && profile_sum(profile, FACT_clock_is_free))
		NOTE("Hosts are aligned by their wall clocks, and not all of those are kept in "
		     "step "
		     "by NTP or PTP. Their times may be shifted against each other.");
}

static void note_waits(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct profile *profile = selection->profile;
	const char *switches = profile_text(profile, FACT_switches, arena) ?: "";
	bool is_sampled = text_equal(switches, SWITCHES_SAMPLED);
	if (is_sampled)
		NOTE("Each thread's totals of running, waiting and preempted time are the kernel's "
		     "own. When it switched, and so each wait's length, is estimated. The time "
		     "that a sample holds a thread counts as preempted.");
	if (text_equal(switches, SWITCHES_OF_STATES))
		NOTE("Waits are seen only by looking at threads, so those shorter than the "
		     "interval "
		     "are estimates, and nothing tells what ended one.");
	if (is_sampled || text_equal(switches, SWITCHES_EXACT))
		NOTE("This engine does not see who wakes a thread. A mutex's holder is read from "
		     "the mutex, and the critical path goes by who was running; for real wakers, "
		     "collect with sudo%s.",
		     profile_fact(profile, FACT_job) ? " and --engine bpf" : "");
	uint64_t lost = profile_sum(profile, FACT_lost_switches);
	if (lost)
		NOTE("Switches lost because attune could not keep up: %s. Their waits are missing, "
		     "or count as running or as part of other waits.",
		     text_of_count(arena, lost));
	else if (text_equal(switches, SWITCHES_EXACT) && profile_sum(profile, FACT_lost_samples))
		NOTE("Switches are among the lost samples, so some waits are missing or too long.");
	uint64_t refused = profile_sum(profile, FACT_refused_waits);
	if (refused && !text_equal(switches, SWITCHES_WITH_WAKERS))
		NOTE("Waits whose stacks could not be read, as that takes the right to trace the "
		     "process: %s. Let attune launch the program, or collect with sudo.",
		     text_of_count(arena, refused));
	if (selection->estimated_wait_time)
		NOTE("%s of the wait time is in waits whose own stack was not taken. They have "
		     "that of a similar wait, where there is one.",
		     text_of_percent(arena, percent_of(selection->estimated_wait_time,
						       selection->totals[KNOWN_wait_time])));
}

static void note_runtimes(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct profile *profile = selection->profile;
	AUTO(interner) struct interner told = {0};
	vector_each(process, &profile->processes) {
		bool is_new = false;
		if (process->runtime_problem)
			interner_add(&told, bytes_of_text(process->runtime_problem), &is_new);
		if (is_new)
			NOTE("Process %" PRIu32 " (%s) %s.", process->pid, process->name,
			     process->runtime_problem);
	}
}

static void note_rough_lines(const struct selection *selection, struct arena *arena,
			     text_list *notes)
{
	const struct profile *profile = selection->profile;
	uint32_t maglev = interner_find(&profile->tiers, bytes_of_text(TIER_MAGLEV));
	uint64_t rough = 0, of_maglev = 0;
	vector_each(bucket, &selection->buckets) {
		struct place leaf =
			profile->places.items[profile->stacks.items[bucket->stack].first_place];
		if (leaf.is_rough)
			*(leaf.tier == maglev ? &of_maglev : &rough) +=
				bucket->values[KNOWN_cpu_time];
	}
	if (of_maglev)
		NOTE("%s of the CPU time is in Maglev's code, for which V8 keeps lines only at "
		     "calls and checks. There the innermost line, and which inlined function is "
		     "running, are approximate (~).",
		     text_of_percent(arena,
				     percent_of(of_maglev, selection->totals[KNOWN_cpu_time])));
	if (rough)
		NOTE("%s of the CPU time is in methods that were compiled without precise lines. "
		     "There the innermost line, and which inlined method is running, are "
		     "approximate (~). Let attune launch the program, or start it with "
		     "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints; --precise-lines on "
		     "mends only what is compiled later.",
		     text_of_percent(arena, percent_of(rough, selection->totals[KNOWN_cpu_time])));
}

static void note_lost_samples(const struct profile *profile, struct arena *arena, text_list *notes)
{
	uint64_t lost = profile_sum(profile, FACT_lost_samples);
	if (lost)
		NOTE("Samples lost because attune could not keep up: %s. %s",
		     text_of_count(arena, lost),
		     metrics_have_events(&profile->metrics)
			     ? "Times and events are too low by as much; try a longer --interval "
			       "or period."
			     : "Times are too low by as much; try a longer --interval.");
	uint64_t throttled = profile_sum(profile, FACT_throttled_samples);
	if (throttled)
		NOTE("Samples not taken because the kernel throttled sampling: about %s. Their "
		     "time is added to the next samples; try a longer --interval.",
		     text_of_count(arena, throttled));
}

static void note_import(const struct profile *profile, struct arena *arena, text_list *notes)
{
	char *rest = (char *)profile_text(profile, FACT_import_notes, arena);
	for (const char *note; (note = strsep(&rest, "\n"));)
		if (*note)
			NOTE("%s", note);
	if (profile_sum(profile, FACT_lost_samples))
		NOTE("Samples lost while they were recorded: %s. Amounts are too low by as much.",
		     text_of_count(arena, profile_sum(profile, FACT_lost_samples)));
	if (profile_sum(profile, FACT_throttled_samples))
		NOTE("Samples not taken because the kernel throttled sampling: at least %s.",
		     text_of_count(arena, profile_sum(profile, FACT_throttled_samples)));
}

static void note_unseen_loops(const struct selection *selection, struct arena *arena,
			      text_list *notes)
{
	const struct profile *profile = selection->profile;
	uint64_t unseen = 0;
	vector_each(bucket, &selection->buckets)
		if (profile->frames.items[profile->stacks.items[bucket->stack].frame].hides_loops)
			unseen += bucket_lead(selection, bucket);
	double percent = percent_of(unseen, selection->totals[selection->metric]);
	if (percent >= 1)
		NOTE("%s is in code whose own loops are not known: that of the kernel, of an "
		     "interpreter, or with few samples for its size.",
		     text_of_percent(arena, percent));
}

void quality_note_losses(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct profile *profile = selection->profile;
	if (profile_sum(profile, FACT_finished) < profile->parts.count)
		NOTE("The collection is still running or was cut off: this is its first %.3f s.",
		     ns_to_seconds(profile->end_time - profile->start_time));
	(profile_is_imported(profile) ? note_import : note_lost_samples)(profile, arena, notes);
	uint64_t records = profile_sum(profile, FACT_lost_records);
	if (records)
		NOTE("Records of new threads and mappings lost: %s. Some code may be unknown or "
		     "misnamed.",
		     text_of_count(arena, records));
	note_coverage(profile, arena, notes);
	note_job(profile, arena, notes);
	/* A call whose callers are not known has no time either. */
	const struct metric *calls = metrics_find(&profile->metrics, METRIC_CALLS);
	struct selection weighed = *selection;
	weighed.metric = calls ? calls - profile->metrics.items : selection->metric;
	note_truncations(&weighed, arena, notes);
	quality_note_events(selection, arena, notes);
	quality_note_agents(selection, arena, notes);
	note_runtimes(selection, arena, notes);
	note_rough_lines(selection, arena, notes);
	if (profile->loop_mode)
		note_unseen_loops(selection, arena, notes);
	if (profile->timeline)
		note_waits(selection, arena, notes);
}

static void note_unsampled_time(const struct selection *selection, struct arena *arena,
				text_list *notes)
{
	const struct profile *profile = selection->profile;
	uint64_t interval = profile->parts.items[0].part->facts[FACT_interval].number;
	uint64_t explained = selection->totals[KNOWN_cpu_time] +
			     profile_sum(profile, FACT_lost_samples) * interval;
	uint64_t accounted = profile_sum(profile, FACT_accounted_cpu_time);
	uint64_t gap = accounted > explained && selection_is_accountable(selection)
			       ? accounted - explained
			       : 0;
	bool is_notable =
		percent_of(gap, accounted) >= NOTABLE_GAP_PERCENT &&
		gap >= (NOTABLE_GAP_SAMPLES + (uint64_t)sqrt((double)selection->samples)) *
				interval;
	const char *amount = is_notable ? arena_format(arena,
						       "%.3f s of the program's %.3f s of CPU time "
						       "is not in the samples. ",
						       ns_to_seconds(gap), ns_to_seconds(accounted))
					: "";
	const char *refusal = profile_text(profile, FACT_kernel_refusal, arena);
	if (refusal)
		NOTE("%sTime in the kernel was not sampled, because %s; to include it, collect "
		     "with sudo.",
		     amount, refusal);
	else if (is_notable)
		NOTE("%sThe last moments of a thread can escape them, and under the perf engine so "
		     "does a program that gains privileges.",
		     amount);
}

static void note_stolen_time(const struct selection *selection, struct arena *arena,
			     text_list *notes)
{
	uint64_t running = selection->totals[KNOWN_cpu_time];
	uint64_t accounted = profile_sum(selection->profile, FACT_accounted_cpu_time);
	uint64_t gap = running - MIN(accounted, running);
	if (selection->profile->timeline && selection_is_accountable(selection) &&
	    !profile_sum(selection->profile, FACT_children_left) &&
	    percent_of(gap, running) >= NOTABLE_GAP_PERCENT &&
	    gap >= NOTABLE_GAP_SAMPLES * NS_PER_MS)
		NOTE("Threads were on a CPU for %.3f s more than the kernel accounts to the "
		     "program. A hypervisor or interrupts took that time, or it is of children "
		     "that were not waited for.",
		     ns_to_seconds(gap));
}

void quality_note_run(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct profile *profile = selection->profile;
	const struct fact *facts = profile->parts.items[0].part->facts;
	if (facts[FACT_engine_refusals].text)
		NOTE("The %s engine ran, since %s. 'attune doctor' has the remedies.",
		     profile_text(profile, FACT_engine, arena) ?: UNKNOWN_NAME,
		     profile_text(profile, FACT_engine_refusals, arena));
	if (facts[FACT_engine_caveat].text)
		NOTE("%s", profile_text(profile, FACT_engine_caveat, arena));
	uint64_t shortened = profile_sum(profile, FACT_shortened_writes);
	if (shortened)
		NOTE("Writes to a pipe, socket or terminal that came back short, as after a "
		     "signal, because a sample fell in them: %s. If the program does not retry "
		     "those, use another engine.",
		     text_of_count(arena, shortened));
	uint64_t thinned = profile_sum(profile, FACT_thinned_samples);
	if (thinned)
		NOTE("Samples skipped because their stacks were deep: %s. The others weigh more to "
		     "make up for them.",
		     text_of_count(arena, thinned));
	if (profile->is_sampled)
		note_unsampled_time(selection, arena, notes);
	note_stolen_time(selection, arena, notes);
	if (facts[FACT_interval].number > facts[FACT_interval_requested].number &&
	    facts[FACT_interval_requested].key)
		NOTE("The interval was raised to %g ms, the shortest that the engine and "
		     "kernel.perf_event_max_sample_rate allow.",
		     (double)facts[FACT_interval].number / NS_PER_MS);
	uint64_t guessed = profile_sum(profile, FACT_guessed_samples);
	if (guessed)
		NOTE("Stacks that pass through code without unwind tables, where a caller may be "
		     "missing: %s.",
		     text_of_count(arena, guessed));
	uint64_t children = profile_sum(profile, FACT_children_left);
	if (children)
		NOTE("Child processes still running when the program ended, and not followed "
		     "further: %s.",
		     text_of_count(arena, children));
	if (facts[FACT_running_pid].key)
		NOTE("The program had not ended, and was left running as process %" PRIu64 ".",
		     facts[FACT_running_pid].number);
}
