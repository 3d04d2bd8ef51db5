/*
 * A region is a place from which a thread, the team's leader, calls the runtime to fork. Its other
 * threads show only a body, which belongs to the region under which a leader was seen in it.
 */
#include "query/parallel/regions.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/parallel/positions.h"
#include "query/ranking.h"
#include "query/stack_traits.h"
#include "query/views.h"

#define OF_SEVERAL UINT32_MAX

/* Of one team in one region, added up over its threads. */
struct effort {
	uint32_t region;
	thread_id leader;
	uint64_t elapsed, presence;
	uint64_t work, running_work, inner_waits, overhead;
};

struct survey {
	const struct selection *selection;
	const struct profile *profile;
	struct region_times *times;
	struct position *positions;
	uint32_t *region_by_frame; /* these count from 1 */
	uint32_t *region_by_body;
	thread_id *leaders; /* by thread; a leader is its own, and 0 is outside any team */
	struct interner places;
	struct map effort_by_key;
	VECTOR(struct effort) efforts;
	struct ranking serial_functions;
	uint64_t work, work_by_time;
	struct arena arena;
};

static void survey_deinit(struct survey *survey)
{
	free(survey->positions);
	interner_deinit(&survey->places);
	map_deinit(&survey->effort_by_key);
	vector_free(&survey->efforts);
	ranking_deinit(&survey->serial_functions);
	arena_deinit(&survey->arena);
}

static struct place innermost_place(const struct profile *profile, frame_id id)
{
	const struct profile_frame *frame = &profile->frames.items[id];
	return profile->places.items[frame->first_place + frame->depth - 1];
}

/* A worker's stack has the runtime right above the C library's start of a thread. */
static bool is_of_worker(const struct survey *survey, const struct position *position)
{
	const struct profile *profile = survey->profile;
	uint32_t caller = position->entry ? innermost_place(profile, position->entry).function : 0;
	return caller && function_meaning(profile, caller).role == ROLE_NEUTRAL;
}

/* The same in all ranks. Without lines, addresses tell a function's regions apart. */
static uint32_t region_at(struct survey *survey, frame_id entry, bool may_add)
{
	struct place place = innermost_place(survey->profile, entry);
	uint64_t key[] = {pack_pair(place.function, place.file),
			  place.line ?: survey->profile->frames.items[entry].frame.address.v};
	if (!may_add)
		return interner_find(&survey->places, bytes_of(key, sizeof(key)));
	bool is_new;
	uint32_t region = interner_add(&survey->places, bytes_of(key, sizeof(key)), &is_new);
	if (is_new)
		vector_push(&survey->times->regions, (struct region){place});
	return region;
}

/* A runtime may jump to the end of a region, so not each of its stacks shows the fork. */
static void find_regions(struct survey *survey)
{
	const struct profile *profile = survey->profile;
	for (int round = 0; round < 2; round++) {
		for (stack_id id = 1; id < profile->stacks.count; id++) {
			const struct position *position = &survey->positions[id];
			if (!position->entry || is_of_worker(survey, position) ||
			    profile_truncation(profile, id))
				continue;
			uint32_t *region = &survey->region_by_frame[position->entry];
			*region =
				*region ?: region_at(survey, position->entry, position->has_forked);
			uint32_t *known = &survey->region_by_body[position->body];
			if (position->body && *region)
				*known = !*known || *known == *region ? *region : OF_SEVERAL;
		}
	}
}

static uint32_t region_led_in(const struct survey *survey, const struct segment *segment)
{
	return segment && segment->activity != ACTIVITY_NONE
		       ? survey->region_by_frame[survey->positions[segment->stack].entry]
		       : 0;
}

/* A worker follows whoever created it, or if that was before an attach, its process's leader. */
static void find_teams(struct survey *survey)
{
	const struct profile *profile = survey->profile;
	const struct thread_line *lines = profile->timeline->threads.items;
	bool *is_worker = ARENA_NEW(&survey->arena, bool, profile->threads.count);
	thread_id *first_leaders = ARENA_NEW(&survey->arena, thread_id, profile->processes.count);
	for (thread_id id = 1; id < profile->threads.count; id++) {
		segments_each(segment, &lines[id]) {
			is_worker[id] |= is_of_worker(survey, &survey->positions[segment->stack]);
			survey->leaders[id] =
				region_led_in(survey, segment) ? id : survey->leaders[id];
		}
		thread_id *first = &first_leaders[profile->threads.items[id].process];
		*first = *first ?: survey->leaders[id];
	}
	for (thread_id id = 1; id < profile->threads.count; id++)
		if (is_worker[id] && !survey->leaders[id])
			survey->leaders[id] =
				survey->leaders[lines[id].creator]
					?: first_leaders[profile->threads.items[id].process];
}

static struct effort *effort_of(struct survey *survey, uint32_t region, thread_id leader)
{
	uint64_t key = pack_pair(region, leader);
	if (!map_get(&survey->effort_by_key, key)) {
		vector_push(&survey->efforts, (struct effort){region, leader});
		map_put(&survey->effort_by_key, key, survey->efforts.count);
	}
	return &survey->efforts.items[map_get(&survey->effort_by_key, key) - 1];
}

static void add_effort(struct survey *survey, uint32_t region, thread_id leader,
		       const struct segment *segment, uint64_t length)
{
	struct effort *effort = effort_of(survey, region, leader);
	if (survey->positions[segment->stack].openmp == OPENMP_BODY) {
		effort->work += length;
		effort->running_work += segment->activity == ACTIVITY_RUNNING ? length : 0;
		survey->work += length;
	} else {
		*(segment_works(segment) ? &effort->overhead : &effort->inner_waits) += length;
	}
}

static void add_leader(struct survey *survey, thread_id leader)
{
	const struct profile *profile = survey->profile;
	segments_each(segment, &profile->timeline->threads.items[leader]) {
		const struct position *position = &survey->positions[segment->stack];
		uint64_t length = selected_length(survey->selection, segment);
		uint32_t region = region_led_in(survey, segment);
		if (!length)
			continue;
		if (region) {
			effort_of(survey, region, leader)->elapsed += length;
			effort_of(survey, region, leader)->presence += length;
		} else if (!position->mpi) {
			ranking_add(&survey->serial_functions, stack_owner(profile, segment->stack),
				    length);
		}
		if (region && position->body)
			add_effort(survey, region, leader, segment, length);
	}
}

/* Its whole life counts as presence, where the leader is in a region. */
static void add_presence(struct survey *survey, const struct thread_line *line, thread_id leader)
{
	segments_between(segment, &survey->profile->timeline->threads.items[leader],
			 line_start(line), line_end(line)) {
		uint32_t region = region_led_in(survey, segment);
		if (region)
			effort_of(survey, region, leader)->presence += selection_overlap(
				survey->selection, MAX(segment->start, line_start(line)),
				MIN(segment_end(segment), line_end(line)));
	}
}

/* For a body that no leader was seen in, or that several regions share. */
static void add_by_time(struct survey *survey, const struct segment *own, thread_id leader)
{
	segments_between(segment, &survey->profile->timeline->threads.items[leader], own->start,
			 segment_end(own)) {
		struct segment shared[] = {*own, {MIN(segment_end(segment), segment_end(own))}};
		shared->start = MAX(segment->start, own->start);
		uint64_t length = selected_length(survey->selection, shared);
		if (region_led_in(survey, segment)) {
			add_effort(survey, region_led_in(survey, segment), leader, own, length);
			survey->work_by_time += length;
		}
	}
}

static void add_worker(struct survey *survey, const struct thread_line *line, thread_id leader)
{
	add_presence(survey, line, leader);
	segments_each(segment, line) {
		uint32_t body = survey->positions[segment->stack].body;
		uint32_t region = survey->region_by_body[body];
		if (body && region && region != OF_SEVERAL)
			add_effort(survey, region, leader, segment,
				   selected_length(survey->selection, segment));
		else if (body)
			add_by_time(survey, segment, leader);
	}
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
	return amount - MIN(amount, taken);
}

static void settle(const struct profile *profile, const struct effort *effort, size_t teams,
		   struct region *region)
{
	if (!effort->elapsed || !teams)
		return;
	double threads = (double)effort->presence / (double)effort->elapsed;
	const struct fact *facts =
		profile->parts.items[profile->threads.items[effort->leader].part].part->facts;
	uint64_t idle = less(effort->elapsed, (uint64_t)((double)effort->work / threads));
	uint64_t inner_waits = MIN((uint64_t)((double)effort->inner_waits / threads), idle);
	uint64_t overhead = MIN((uint64_t)((double)effort->overhead / threads), idle - inner_waits);
	/* More threads than CPUs cannot all work at once. */
	uint64_t shortest = effort->running_work / (facts[FACT_usable_cpus].number ?: UINT64_MAX);
	region->elapsed += effort->elapsed / teams;
	region->gain += MIN(idle, less(effort->elapsed, shortest)) / teams;
	region->imbalance += (idle - inner_waits - overhead) / teams;
	region->inner_waits += inner_waits / teams;
	region->overhead += overhead / teams;
	region->threads += (double)effort->presence / (double)teams;
}

static int by_gain(const void *left, const void *right)
{
	const struct region *a = left, *b = right;
	return COMPARE(b->gain, a->gain) ?: COMPARE(b->elapsed, a->elapsed);
}

static void sum_up(const struct survey *survey, size_t teams)
{
	struct region_times *times = survey->times;
	vector_each(effort, &survey->efforts)
		settle(survey->profile, effort, teams, &times->regions.items[effort->region - 1]);
	vector_sort(&times->regions, by_gain);
	while (times->regions.count && !vector_last(&times->regions)->elapsed)
		times->regions.count--;
	vector_each(region, &times->regions) {
		region->threads /= (double)region->elapsed;
		times->elapsed += region->elapsed;
		times->gain += region->gain;
	}
	times->serial = survey->serial_functions.total / (teams ?: 1);
	times->top_serial_function = survey->serial_functions.best;
	times->percent_by_time = percent_of(survey->work_by_time, survey->work);
}

void region_times_init(struct region_times *times, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	*times = (struct region_times){0};
	if (!profile_uses_openmp(profile))
		return;
	AUTO(survey)
	struct survey survey = {selection, profile, times, positions_of_stacks(profile)};
	survey.region_by_frame = ARENA_NEW(&survey.arena, uint32_t, profile->frames.count);
	survey.region_by_body = ARENA_NEW(&survey.arena, uint32_t, profile->functions.count);
	survey.leaders = ARENA_NEW(&survey.arena, thread_id, profile->threads.count);
	find_regions(&survey);
	find_teams(&survey);
	size_t teams = 0;
	for (thread_id id = 1; id < profile->threads.count; id++) {
		thread_id leader = survey.leaders[id];
		if (!leader || !filters_admit_process(profile, selection->query, id))
			continue;
		teams += leader == id;
		if (leader == id)
			add_leader(&survey, id);
		else
			add_worker(&survey, &profile->timeline->threads.items[id], leader);
	}
	sum_up(&survey, teams);
}

struct error *region_times_tabulate(const struct region_times *times,
				    const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"potential_gain", "Potential gain", COLUMN_TIME},
		{"potential_gain_percent", "%", COLUMN_PERCENT},
		{"elapsed_time", "Elapsed", COLUMN_TIME},
		{"imbalance_time", "Imbalance", COLUMN_TIME},
		{"inner_wait_time", "Inner waits", COLUMN_TIME},
		{"overhead_time", "Overhead", COLUMN_TIME},
		{"threads", "Threads", COLUMN_REAL, .unit = ""},
		{"function", "Region in", COLUMN_FUNCTION},
		{"source_file", "Source file", COLUMN_PATH},
		{"source_line", "Line", COLUMN_NUMBER},
	};
	const struct profile *profile = selection->profile;
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = 1;
	vector_each(region, &times->regions) {
		table_add_number(table, region->gain);
		table_add_percent(table, region->gain, selection_elapsed_time(selection));
		array_each(time, ((const uint64_t[]){region->elapsed, region->imbalance,
						     region->inner_waits, region->overhead}))
			table_add_number(table, *time);
		table_add_real(table, region->threads);
		table_add_text(table, profile->functions.items[region->place.function].name);
		table_add_text(table, profile->files.items[region->place.file].path);
		table_add_number(table, region->place.line);
	}
	table_add_note(table, "Outside these regions, the program ran serially for %.3f s.",
		       ns_to_seconds(times->serial));
	if (times->percent_by_time >= 1)
		table_add_note(table,
			       "%s of the work was matched with its region by time, which is "
			       "approximate for regions of under a few samples.",
			       text_of_percent(&table->arena, times->percent_by_time));
	return view_sort_and_limit(selection->query, table);
}

struct error *view_regions(const struct selection *selection, struct table *table)
{
	if (!profile_uses_openmp(selection->profile))
		return error_remedy(
			error_new("this result has no parallel regions of OpenMP"),
			"collect hpc-performance on a program that was built with -fopenmp");
	AUTO(region_times) struct region_times times;
	region_times_init(&times, selection);
	return region_times_tabulate(&times, selection, table);
}
