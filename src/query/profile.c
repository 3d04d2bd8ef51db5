#include "query/profile.h"

#include "base/text.h"
#include "query/merge.h"
#include "query/selection.h"
#include "query/stack_traits.h"
#include "query/timeline.h"

uint32_t profile_add_stand_in(struct profile *profile, const char *name, bool is_managed)
{
	vector_push(&profile->modules, (struct profile_module){name, name, OBJECT_UNKNOWN});
	vector_push(&profile->functions,
		    (struct profile_function){name, .module = profile->modules.count - 1,
					      .is_system = true, .is_managed = is_managed});
	vector_push(&profile->places,
		    (struct place){profile->functions.count - 1,
				   .kind = is_managed ? CODE_KIND_MANAGED : CODE_KIND_SYSTEM});
	return profile->places.count - 1;
}

static bool has_managed_code(const struct profile *profile)
{
	vector_each(function, &profile->functions)
		if (function->is_managed)
			return true;
	return false;
}

#define EACH_LIST(X) \
	X(modules)   \
	X(files) X(functions) X(places) X(frames) X(stacks) X(processes) X(threads) X(subjects)

static bool have_series(const struct part *parts, size_t count, const char *key)
{
	for (const struct part *part = parts; part < parts + count; part++)
		vector_each(series, &part->series)
			if (series->id && text_equal(series->key, key))
				return true;
	return false;
}

struct error *profile_init(struct profile *profile, const struct part *parts, size_t count)
{
	*profile = (struct profile){.start_time = UINT64_MAX};
	profile->spare = ARENA_NEW(&profile->arena, struct selection, 1);
	profile->recent_path = ARENA_NEW(&profile->arena, struct recent_path, 1);
#define X(list) vector_extend_to(&profile->list, 1);
	EACH_LIST(X)
#undef X
	profile->modules.items[0].name = profile->modules.items[0].path = "";
	profile->files.items[0].path = profile->functions.items[0].name = UNKNOWN_NAME;
	profile->threads.items[0].name = profile->processes.items[0].name = UNKNOWN_NAME;
	profile->subjects.items[0] = (struct subject){0, "", "[none]"};

	metrics_init(&profile->metrics, have_series(parts, count, METRIC_WAIT_TIME));
	profile_merge_parts(profile, parts, count);
	if (has_managed_code(profile)) {
		profile->place_of_managed_code =
			profile_add_stand_in(profile, "[managed code]", true);
		profile->place_of_native_code =
			profile_add_stand_in(profile, "[native code]", false);
	}
	bool is_of_agents = text_equal(parts[0].facts[FACT_engine].text ?: "", ENGINE_OF_AGENTS);
	profile->is_sampled = !is_of_agents && !profile_sum(profile, FACT_only_sums);
	profile->has_cpu_time = !is_of_agents && (!profile_is_imported(profile) ||
						  have_series(parts, count, METRIC_CPU_TIME));
	profile->has_times = !profile_sum(profile, FACT_times_unknown);
	if (have_series(parts, count, SERIES_TASKS) || have_series(parts, count, SERIES_FRAMES))
		metrics_add_those_of_tasks(&profile->metrics);
	if (have_series(parts, count, SERIES_OPERATIONS))
		metrics_add_those_of_devices(&profile->metrics,
					     !profile_sum(profile, FACT_queue_delays_unknown),
					     !profile_sum(profile, FACT_transfer_sizes_unknown));
	metrics_finish(&profile->metrics);
	TRY(ratios_init(&profile->ratios, parts[0].facts[FACT_formulas].text, &profile->metrics));
	TRY(event_index_read(profile));
	gc_pauses_read(profile, &profile->gc_pauses);
	roles_read(profile);
	task_index_read(profile);
	device_index_read(profile);
	TRY(stack_traits_create(profile, &profile->traits));
	event_index_assign_roles(profile);
	return have_series(parts, count, METRIC_WAIT_TIME)
		       ? timeline_create(profile, &profile->timeline)
		       : NULL;
}

void profile_deinit(struct profile *profile)
{
	if (profile->spare)
		selection_deinit(profile->spare);
	vector_each(thread, &profile->threads)
		vector_free(&thread->other_roles);
#define X(list) vector_free(&profile->list);
	EACH_LIST(X)
#undef X
	if (profile->recent_path)
		recent_path_deinit(profile->recent_path);
	slices_free(profile);
	task_index_deinit(&profile->tasks);
	device_index_deinit(&profile->devices);
	event_index_deinit(&profile->events);
	timeline_destroy(profile->timeline);
	stack_traits_destroy(profile->traits);
	vector_free(&profile->parts);
	vector_free(&profile->metrics);
	ratios_deinit(&profile->ratios);
	interner_deinit(&profile->file_paths);
	interner_deinit(&profile->tiers);
	vector_free(&profile->gc_pauses);
	arena_deinit(&profile->arena);
}

struct error *profile_require_waits(const struct profile *profile)
{
	return profile->timeline ? NULL
				 : error_remedy(error_new("this result has no waits"),
						"record them with: attune collect threading");
}

struct error *profile_require_times(const struct profile *profile)
{
	return profile->has_times
		       ? NULL
		       : error_remedy(error_new("the file that this result was imported from does "
						"not tell when its samples were taken"),
				      "for that, use attune collect, or import a perf.data");
}

const struct fact *profile_fact(const struct profile *profile, enum fact_key key)
{
	const struct fact *fact = &profile->parts.items[0].part->facts[key];
	return fact->key ? fact : NULL;
}

const char *profile_text(const struct profile *profile, enum fact_key key, struct arena *arena)
{
	const struct fact *fact = profile_fact(profile, key);
	return fact ? text_made_valid(arena, fact->text) : NULL;
}

uint64_t profile_sum(const struct profile *profile, enum fact_key key)
{
	uint64_t sum = 0;
	vector_each(part, &profile->parts)
		sum += part->part->facts[key].number;
	return sum;
}

/* The description of a variable has a symbol unless the variable is unknown. */
uint32_t profile_variable(const struct profile *profile, const struct profile_part *part,
			  const struct subject *subject)
{
	if (!subject->variable)
		return 0;
	uint32_t place = profile->frames.items[part->frames_before + subject->variable].first_place;
	return profile_function_at(profile, place)->symbol ? profile->places.items[place].function
							   : 0;
}

const char *profile_metric_of_data(const struct profile *profile)
{
	return metrics_find(&profile->metrics, METRIC_SLOW_LOADS) ? METRIC_SLOW_LOADS
								  : METRIC_PAGE_FAULTS;
}

uint32_t profile_file_id(const struct profile *profile, const char *path)
{
	return path ? interner_find(&profile->file_paths, bytes_of_text(path)) : 0;
}
