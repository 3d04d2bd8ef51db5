#include "query/parallel/ranks.h"

#include <inttypes.h>

#include "query/parallel/positions.h"
#include "query/ranking.h"
#include "query/stack_traits.h"
#include "query/views.h"

/* A library's own threads do not start or end it, and run only briefly. */
static uint64_t claim_of(const struct thread_line *line, const struct position *positions)
{
	uint64_t time = 0;
	bool sets_up = false;
	segments_each(segment, line) {
		enum mpi_phase phase = positions[segment->stack].mpi;
		sets_up |= phase == MPI_PHASE_SETUP;
		time += phase && segment->activity == ACTIVITY_RUNNING ? segment_length(segment)
								       : phase != MPI_PHASE_NONE;
	}
	return time | (uint64_t)sets_up << 63;
}

static struct rank_times time_rank(const struct selection *selection, thread_id thread,
				   const struct position *positions, struct ranking *sites)
{
	const struct profile *profile = selection->profile;
	struct rank_times rank = {thread};
	AUTO(ranking) struct ranking calls = {0};
	segments_each(segment, &profile->timeline->threads.items[thread]) {
		const struct position *position = &positions[segment->stack];
		uint64_t length = selected_length(selection, segment);
		if (position->mpi == MPI_PHASE_SETUP) {
			rank.setup += length;
		} else if (position->mpi) {
			rank.mpi += length;
			ranking_add(&calls, position->mpi_call, length);
			ranking_add(
				sites,
				pack_pair(position->mpi_call, stack_owner(profile, segment->stack)),
				length);
		} else {
			rank.compute += length;
			rank.preempted += segment->activity == ACTIVITY_PREEMPTED ? length : 0;
		}
	}
	rank.top_call = calls.best;
	return rank;
}

static void sum_up(struct job_times *job)
{
	struct rank_times *mean = &job->mean;
	vector_each(rank, &job->ranks) {
		mean->compute += rank->compute;
		mean->mpi += rank->mpi;
		mean->setup += rank->setup;
		mean->preempted += rank->preempted;
		if (!job->slowest || rank->compute > job->slowest->compute)
			job->slowest = rank;
		if (!job->fastest || rank->compute < job->fastest->compute)
			job->fastest = rank;
	}
	array_each(sum, ((uint64_t *const[]){&mean->compute, &mean->mpi, &mean->setup,
					     &mean->preempted}))
		**sum /= job->ranks.count ?: 1;
}

void job_times_init(struct job_times *job, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	*job = (struct job_times){0};
	if (!profile_uses_mpi(profile))
		return;
	AUTO_FREE struct position *positions = positions_of_stacks(profile);
	AUTO_FREE struct {
		thread_id thread;
		uint64_t claim;
	} *chosen = must_calloc(profile->processes.count, sizeof(*chosen));
	for (thread_id id = 1; id < profile->threads.count; id++) {
		uint64_t claim = claim_of(&profile->timeline->threads.items[id], positions);
		typeof(chosen) best = &chosen[profile->threads.items[id].process];
		if (claim > best->claim && filters_admit_process(profile, selection->query, id))
			*best = (typeof(*best)){id, claim};
	}
	AUTO(ranking) struct ranking sites = {0};
	for (process_id id = 1; id < profile->processes.count; id++)
		if (chosen[id].thread)
			vector_push(&job->ranks,
				    time_rank(selection, chosen[id].thread, positions, &sites));
	sum_up(job);
	job->mean.top_call = sites.best >> 32;
	job->top_caller = (uint32_t)sites.best;
}

static const struct profile_part *part_of(const struct profile *profile, thread_id thread)
{
	return &profile->parts.items[profile->threads.items[thread].part];
}

static const struct profile_process *process_of(const struct profile *profile, thread_id thread)
{
	return &profile->processes.items[profile->threads.items[thread].process];
}

const char *rank_label(const struct profile *profile, thread_id thread, struct arena *arena)
{
	const struct fact *rank = &part_of(profile, thread)->part->facts[FACT_rank];
	return rank->key
		       ? arena_format(arena, "rank %" PRIu64, rank->number)
		       : arena_format(arena, "process %" PRIu32, process_of(profile, thread)->pid);
}

struct error *job_times_tabulate(const struct job_times *job, const struct selection *selection,
				 struct table *table)
{
	static const struct column columns[] = {
		{"compute_time", "Compute", COLUMN_TIME},
		{"compute_time_percent", "%", COLUMN_PERCENT},
		{"mpi_time", "MPI", COLUMN_TIME},
		{"mpi_time_percent", "%", COLUMN_PERCENT},
		{"imbalance_time", "Imbalance", COLUMN_TIME},
		{"mpi_setup_time", "Set-up", COLUMN_TIME, .is_detail = true},
		{"preempted_time", "Preempted", COLUMN_TIME, .is_detail = true},
		{"elapsed_time", "Elapsed", COLUMN_TIME, .is_detail = true},
		{"host", "Host", COLUMN_TEXT},
		{"pid", "PID", COLUMN_NUMBER},
		{"top_call", "Top call", COLUMN_TEXT},
	};
	const struct profile *profile = selection->profile;
	bool has_numbers = profile_fact(profile, FACT_rank);
	if (has_numbers)
		table_add_column(table, (struct column){"rank", "Rank", COLUMN_NUMBER});
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = has_numbers + 1;
	vector_each(rank, &job->ranks) {
		const struct profile_part *part = part_of(profile, rank->thread);
		if (has_numbers)
			table_add_number(table, part->part->facts[FACT_rank].number);
		array_each(time, ((const uint64_t[]){rank->compute, rank->mpi})) {
			table_add_number(table, *time);
			table_add_percent(table, *time, rank_elapsed_time(rank));
		}
		array_each(time,
			   ((const uint64_t[]){job->slowest->compute - rank->compute, rank->setup,
					       rank->preempted, rank_elapsed_time(rank)}))
			table_add_number(table, *time);
		table_add_text(table, part->host);
		table_add_number(table, process_of(profile, rank->thread)->pid);
		table_add_text(table,
			       rank->top_call ? profile->functions.items[rank->top_call].name : "");
	}
	table_sort(table, table->lead - 1);
	return view_sort_and_limit(selection->query, table);
}

struct error *view_ranks(const struct selection *selection, struct table *table)
{
	if (!profile_uses_mpi(selection->profile))
		return error_remedy(
			error_new("this result has no calls of MPI"),
			"write: mpirun attune collect hpc-performance -r DIR -- PROGRAM");
	AUTO(job_times) struct job_times job;
	job_times_init(&job, selection);
	return job_times_tabulate(&job, selection, table);
}
