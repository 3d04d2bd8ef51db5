/* Too few threads at work, too many, or work that is shared out unevenly. */
#include "analyses/threading/rules.h"
#include "query/concurrency.h"

enum {
	CROWDED_PERCENT = 20,
	SERIAL_PERCENT = 15,
	/* Of the elapsed time: a shorter spell alone is a turn, as at a lock, and not a phase. */
	SHORTEST_PHASE_PERCENT = 3,
	SHORTEST_PHASE = 10 * NS_PER_MS,
	LONGEST_BLIP = NS_PER_MS,
	/* Of the busiest thread's work, which the others fall short of on average. */
	UNEVEN_PERCENT = 25,
};

void find_oversubscription(const struct study *study)
{
	struct concurrency sums = concurrency_of(study->selection);
	const uint64_t *totals = study->selection->totals;
	double over = percent_of(sums.time[BAND_OVER], sums.elapsed);
	double preempted = share_of_cpu_time(study, totals[KNOWN_preempted_time]);
	if (over >= CROWDED_PERCENT)
		findings_add(study->findings,
			     STUDY_TEXT(study,
					"Oversubscription: more threads than CPUs could run for "
					"%.0f%% of the time",
					over),
			     STUDY_TEXT(study,
					"Up to %u threads competed for %u CPU%s, and were "
					"preempted for %.3f s in all. Run fewer at once.",
					sums.most_runnable, sums.cpus, sums.cpus == 1 ? "" : "s",
					ns_to_seconds(totals[KNOWN_preempted_time])));
	else if (preempted >= CROWDED_PERCENT && !study->profile->timeline->is_traced &&
		 share_of_elapsed(study, totals[KNOWN_preempted_time]) >= CROWDED_PERCENT)
		findings_add(study->findings,
			     STUDY_TEXT(study,
					"Threads were preempted for %.3f s, though they seldom "
					"outnumbered the CPUs",
					ns_to_seconds(totals[KNOWN_preempted_time])),
			     "Other programs took the CPUs, or a quota did, or threads shared one "
			     "CPU while another was free.");
	else
		return;
	study_cite(study, (struct evidence){"timeline"});
}

struct main_work {
	uint32_t function;
	uint64_t time;
};

/* Where the thread spent most effective time. `times` is by function, and zeroed before and after.
 */
static struct main_work main_work_of(const struct study *study, thread_id thread, uint64_t *times)
{
	const struct profile *profile = study->profile;
	struct sample_range samples = samples_between(profile, KNOWN_cpu_time, thread,
						      profile->timeline->start, UINT64_MAX);
	AUTO_VECTOR VECTOR(uint32_t) seen = {0};
	struct main_work most = {0};
	for (const struct sample *sample = samples.first; sample < samples.end; sample++) {
		uint32_t owner = stack_owner(profile, sample->stack);
		if (!owner || stack_cpu_use(profile, sample->stack) != CPU_EFFECTIVE)
			continue;
		if (!times[owner])
			vector_push(&seen, owner);
		times[owner] += profile->events.traits.items[sample->trait].value;
	}
	vector_each(owner, &seen) {
		most = times[*owner] > most.time ? (struct main_work){*owner, times[*owner]} : most;
		times[*owner] = 0;
	}
	return most;
}

struct team {
	uint32_t function;
	thread_id busiest;
	uint64_t most, least, sum, size;
};

/* Threads are a team if one function is what each spent most time in, and they lived together. */
static struct team team_around(const struct study *study, thread_id busiest)
{
	const struct profile *profile = study->profile;
	const struct thread_line *lines = profile->timeline->threads.items;
	uint64_t *times = ARENA_NEW(study->arena, uint64_t, profile->functions.count);
	struct main_work work = main_work_of(study, busiest, times);
	struct team team = {work.function, busiest, work.time, UINT64_MAX};
	for (thread_id id = 1; id < profile->threads.count; id++) {
		if (profile->threads.items[id].process != profile->threads.items[busiest].process ||
		    line_start(&lines[id]) >= line_end(&lines[busiest]) ||
		    line_end(&lines[id]) <= line_start(&lines[busiest]))
			continue;
		work = main_work_of(study, id, times);
		if (work.function != team.function)
			continue;
		team.least = MIN(team.least, work.time);
		team.sum += work.time;
		team.size++;
	}
	return team;
}

/* The team of the thread that has most of the critical path. Returns its function if uneven. */
static uint32_t find_imbalance(const struct study *study)
{
	const struct profile *profile = study->profile;
	const struct thread_line *lines = profile->timeline->threads.items;
	thread_id busiest = 0;
	for (thread_id id = 1; id < profile->threads.count; id++)
		busiest = lines[id].critical_time > lines[busiest].critical_time ? id : busiest;
	struct team team = team_around(study, busiest);
	if (team.size < 2 || !profile->functions.items[team.function].module)
		return 0;
	uint64_t even = team.sum / MIN(team.size, (uint64_t)profile->timeline->cpus);
	uint64_t excess = team.most - MIN(even, team.most);
	if (share_of_elapsed(study, excess) < NOTABLE_PERCENT ||
	    percent_of(team.most - (team.sum - team.most) / (team.size - 1), team.most) <
		    UNEVEN_PERCENT)
		return 0;
	findings_add(study->findings,
		     STUDY_TEXT(study, "Imbalance: %s threads share the work of %s unevenly",
				text_of_count(study->arena, team.size),
				study_function_name(study, team.function)),
		     STUDY_TEXT(study,
				"Thread %s spent %.3f s there, and the least busy %.3f s. Sharing "
				"it evenly could gain at most %.3f s, %.0f%% of the elapsed time.",
				thread_label(study, busiest), ns_to_seconds(team.most),
				ns_to_seconds(team.least), ns_to_seconds(excess),
				share_of_elapsed(study, excess)));
	study_cite(study, (struct evidence){"bottom-up", .metric = METRIC_CPU_TIME,
					    .group_by = "thread,function"});
	return team.function;
}

struct phase {
	uint64_t start, end;
	thread_id thread;
};

struct phases {
	const struct study *study;
	uint32_t explained; /* a function whose time alone is down to imbalance */
	struct phase current, longest;
	uint64_t most_work; /* in one phase */
	struct ranking owners;
};

static void end_phase(struct phases *phases)
{
	const struct study *study = phases->study;
	struct phase phase = phases->current;
	uint64_t length = phase.end - phase.start, before = phases->owners.total;
	if (length < SHORTEST_PHASE || share_of_elapsed(study, length) < SHORTEST_PHASE_PERCENT)
		return;
	const struct thread_line *line = &study->profile->timeline->threads.items[phase.thread];
	for (const struct segment *segment = line_before(line, phase.start + 1);
	     segment && segment < vector_last(&line->segments) && segment->start < phase.end;
	     segment++) {
		uint32_t owner = stack_owner(study->profile, segment->stack);
		if (segment_works(segment) && owner != phases->explained)
			ranking_add(&phases->owners, owner,
				    MIN(segment_end(segment), phase.end) -
					    MAX(segment->start, phase.start));
	}
	if (phases->owners.total - before > phases->most_work) {
		phases->most_work = phases->owners.total - before;
		phases->longest = phase;
	}
}

static void extend_phase(void *context, const struct stretch *stretch)
{
	struct phases *phases = context;
	struct phase *phase = &phases->current;
	/* A moment without a CPU does not end the phase, unless another thread got that CPU. */
	if (!stretch->busy_workers && stretch->preempted && stretch->start == phase->end)
		phase->end = stretch->end;
	if (stretch->busy_workers != 1 || stretch->preempted)
		return;
	if (stretch->lone_worker == phase->thread && stretch->start - phase->end <= LONGEST_BLIP) {
		phase->end = stretch->end;
	} else if (stretch->start - phase->end + (stretch->end - stretch->start) > LONGEST_BLIP) {
		end_phase(phases);
		*phase = (struct phase){stretch->start, stretch->end, stretch->lone_worker};
	}
}

void find_imbalance_and_serial_phases(const struct study *study)
{
	const struct profile *profile = study->profile;
	uint32_t cpus = profile->timeline->cpus;
	if (cpus < 2)
		return;
	struct phases phases = {study, find_imbalance(study)};
	concurrency_sweep(study->selection, extend_phase, &phases);
	end_phase(&phases);
	AUTO(ranking) struct ranking owners = phases.owners;
	if (share_of_elapsed(study, owners.total) < SERIAL_PERCENT || !phases.longest.thread)
		return;
	uint64_t gain = owners.total - owners.total / cpus;
	findings_add(
		study->findings,
		STUDY_TEXT(study,
			   "Serial phase: one thread works alone for %.0f%% of the elapsed time",
			   share_of_elapsed(study, owners.total)),
		STUDY_TEXT(study,
			   "That is %.3f s, %.0f%% of it in %s. The longest stretch is from %.3f s "
			   "to %.3f s, in thread %s. Spreading it over %u CPUs could gain at most "
			   "%.3f s.",
			   ns_to_seconds(owners.total),
			   percent_of(owners.best_weight, owners.total),
			   study_function_name(study, owners.best),
			   ns_to_seconds(phases.longest.start - profile->start_time),
			   ns_to_seconds(phases.longest.end - profile->start_time),
			   thread_label(study, phases.longest.thread), cpus, ns_to_seconds(gain)));
	study_cite(study, (struct evidence){"timeline",
					    .begin = phases.longest.start - profile->start_time,
					    .end = phases.longest.end - profile->start_time});
}
