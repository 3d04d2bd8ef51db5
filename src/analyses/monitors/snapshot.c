#include <inttypes.h>

#include "analyses/hardware/advice.h"
#include "analyses/managed.h"
#include "analyses/monitors/monitors.h"

/* Rates are by the second of CPU time, and each takes a good part of that. */
enum {
	MANY_FAULTS = 50000,
	MANY_CALLS = 50000,
	MANY_BYTES = 300 << 20,
	/* By the second of elapsed time. The idle threads of a runtime wake less often. */
	MANY_SWITCHES = 300,
};

struct verdict {
	const char *analysis, *title, *reason; /* NULL if the rule does not apply */
};

static double busy_cpus(const struct counter_totals *totals)
{
	return counter_rate(totals, COUNTER_target_user_time) +
	       counter_rate(totals, COUNTER_target_kernel_time);
}

static struct verdict judge_waiting(const struct study *study, const struct counter_totals *totals)
{
	double wanted = busy_cpus(totals) + counter_rate(totals, COUNTER_target_queued_time);
	double io = counter_rate(totals, COUNTER_target_io_wait_time),
	       locks = counter_rate(totals, COUNTER_target_lock_wait_time);
	double cpus = (double)study->profile->parts.items[0].part->facts[FACT_cpu_count].number;
	double switches = counter_rate(totals, COUNTER_target_switches);
	if (io >= 0.3 && io >= wanted / 2 && wanted < 0.8)
		return (struct verdict){"io", "It mostly waits for I/O",
					STUDY_TEXT(study,
						   "On average %.1f threads wait for files, pipes "
						   "or sockets, and %.1f run.",
						   io, wanted)};
	if (wanted < 0.5)
		return (struct verdict){
			"threading", "It mostly waits",
			STUDY_TEXT(study,
				   "It keeps %.2f CPUs busy, so faster code would gain little.",
				   busy_cpus(totals))};
	if (locks >= 0.5 && switches >= MANY_SWITCHES && wanted < 0.8 * cpus)
		return (struct verdict){
			"threading", "Its threads wait for each other",
			STUDY_TEXT(study,
				   "On average %.1f of them wait for a lock or another thread, "
				   "while %.1f of %.0f CPUs are busy.",
				   locks, busy_cpus(totals), cpus)};
	return (struct verdict){0};
}

static struct verdict judge_kernel_time(const struct study *study,
					const struct counter_totals *totals)
{
	double busy = busy_cpus(totals),
	       share = counter_rate(totals, COUNTER_target_kernel_time) / busy;
	double faults = counter_rate(totals, COUNTER_target_page_faults),
	       calls = counter_rate(totals, COUNTER_target_io_calls);
	double bytes = counter_rate(totals, COUNTER_target_read_bytes) +
		       counter_rate(totals, COUNTER_target_written_bytes);
	if (share >= 0.3 && faults / busy >= MANY_FAULTS)
		return (struct verdict){
			"memory-access", "It spends its time on page faults",
			STUDY_TEXT(
				study,
				"The kernel takes %.0f%% of the CPU time, with %s faults a second.",
				100 * share, text_of_size(study->arena, faults, ""))};
	if (share >= 0.3 && (calls / busy >= MANY_CALLS || bytes / busy >= MANY_BYTES))
		return (struct verdict){"io", "It spends its time reading and writing",
					STUDY_TEXT(study,
						   "The kernel takes %.0f%% of the CPU time, with "
						   "%s calls and %s a second.",
						   100 * share,
						   text_of_size(study->arena, calls, ""),
						   text_of_size(study->arena, bytes, "B"))};
	return (struct verdict){0};
}

/* Nearly all code loses some slots, so it takes half of them. */
static struct verdict judge_pipeline(const struct study *study, const struct counter_totals *totals)
{
	const struct ratio *loss = worst_loss(&totals->ratios, totals->estimates);
	double percent = loss ? totals->estimates[loss - totals->ratios.items].value : 0;
	if (loss && percent >= (loss->node == NODE_backend_bound ? 50 : 30))
		return (struct verdict){"uarch-exploration",
					"It computes, and the CPU's pipeline is held up",
					STUDY_TEXT(study, "%s: %.0f%%.", loss->title, percent)};
	return (struct verdict){"hotspots", "It computes",
				STUDY_TEXT(study, "It keeps %.2f CPUs busy.", busy_cpus(totals))};
}

static const char *command_for(const struct study *study, const char *analysis)
{
	const struct profile *profile = study->profile;
	const char *command = profile_text(profile, FACT_command, study->arena),
		   *cgroup = profile_text(profile, FACT_cgroup, study->arena);
	const struct fact *pid = profile_fact(profile, FACT_target_pid);
	AUTO(buffer) struct buffer line = {0};
	put_format(&line, "attune collect %s", analysis);
	if (text_equal(profile_text(profile, FACT_end_reason, study->arena) ?: "",
		       END_REASON_DURATION))
		put_format(&line, " --duration %.3g",
			   ns_to_seconds(profile->end_time - profile->start_time));
	if (text_equal(profile_text(profile, FACT_target, study->arena) ?: "",
		       scope_name(SCOPE_SYSTEM)))
		put_text(&line, " --system");
	if (profile_fact(profile, FACT_remote)) {
		put_text(&line, " --target ");
		put_shell_word(&line, profile_text(profile, FACT_remote, study->arena) ?: "");
	}
	if (cgroup) {
		put_text(&line, " --cgroup ");
		put_shell_word(&line, cgroup);
	}
	if (pid)
		put_format(&line, " --target-pid %" PRIu64, pid->number);
	else if (command && *command)
		put_format(&line, " -- %s", command);
	return arena_strdup(study->arena, buffer_text(&line));
}

static struct verdict judge(const struct study *study, const struct counter_totals *totals)
{
	if (!covers_a_reading(totals))
		return (struct verdict){"hotspots", "The run is too short to judge",
					"The kernel counts CPU time in steps of 10 ms."};
	struct verdict verdict = judge_waiting(study, totals);
	if (!verdict.analysis)
		verdict = judge_kernel_time(study, totals);
	return verdict.analysis ? verdict : judge_pipeline(study, totals);
}

static void find(const struct study *study)
{
	AUTO(counter_totals) struct counter_totals totals;
	counter_totals_init(&totals, study->selection);
	struct verdict verdict = judge(study, &totals);
	study->findings->next_collection = command_for(study, verdict.analysis);
	findings_add(
		study->findings,
		STUDY_TEXT(study, "%s: run %s next", verdict.title, verdict.analysis),
		STUDY_TEXT(study, "%s Run: %s", verdict.reason, study->findings->next_collection));
	study_shortages(study, &totals);
	study_runtime(study);
	study_spin(study);
}

const struct analysis snapshot_analysis = {
	.name = "performance-snapshot",
	.suffix = "ps",
	.purpose = "a light first look, which names the analysis to run next",
	.plan = {.interval = MONITOR_INTERVAL,
		 .wishes = WISH_PIPELINE_TOP,
		 .monitoring = MONITOR_TARGET},
	.metric = METRIC_CPU_TIME,
	.groupings = (const char *const[]){"function", "module,function", "process,thread,function",
					   NULL},
	.find = find,
};
