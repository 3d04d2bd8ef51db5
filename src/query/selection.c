#include "query/selection.h"

#include "base/text.h"
#include "query/gather/gather.h"

bool selection_has_metric(const struct selection *selection, uint32_t metric)
{
	const struct profile *profile = selection->profile;
	return metric_is_of_tasks(&profile->metrics, metric)
		       ? gather_counts_tasks(selection->query)
		       : profile->has_cpu_time || metric >= profile->metrics.known_count;
}

/* `suffix` may follow its key. */
static bool lead_with(struct selection *selection, const char *typed, const char *suffix)
{
	const struct metrics *metrics = &selection->profile->metrics;
	AUTO(arena) struct arena arena = {0};
	for (uint32_t i = 0; typed && i < metrics->named_count; i++) {
		const char *key = metrics->items[i].key;
		if (selection_has_metric(selection, i) &&
		    (key_is_typed_as(key, typed) ||
		     key_is_typed_as(arena_format(&arena, "%s%s", key, suffix), typed))) {
			selection->metric = i;
			return true;
		}
	}
	return false;
}

static struct error *refuse_metric(const struct selection *selection, const char *typed)
{
	const struct profile *profile = selection->profile;
	if (profile->metrics.first_of_tasks &&
	    (key_is_typed_as(METRIC_TASK_TIME, typed) || key_is_typed_as(METRIC_TASK_COUNT, typed)))
		return error_remedy(
			error_usage("'%s' belongs to tasks, and not to code", typed),
			"use: attune report hotspots --group-by task, or attune report tasks");
	vector_each(part, &profile->parts)
		vector_each(series, &part->part->series)
			if (series->problem && key_is_typed_as(series->key, typed))
				return error_remedy(error_new("'%s' was not measured: %s", typed,
							      series->problem),
						    "'attune doctor' lists the events");
	AUTO(buffer) struct buffer keys = {0};
	selection_each_metric(index, selection)
		put_format(&keys, "%s%s", keys.count ? ", " : "",
			   profile->metrics.items[index].key);
	return error_remedy(error_usage("this result has no metric '%s'", typed), "it has %s%s",
			    buffer_text(&keys),
			    profile->timeline ? ""
					      : "; 'attune collect threading' adds those of waits");
}

static struct error *choose_metric(struct selection *selection)
{
	const struct query *query = selection->query;
	const struct metrics *metrics = &selection->profile->metrics;
	selection->metric =
		selection->profile->has_cpu_time || metrics->named_count == metrics->known_count
			? KNOWN_cpu_time
			: metrics->known_count;
	if (query->metric)
		return lead_with(selection, query->metric, "")
			       ? NULL
			       : refuse_metric(selection, query->metric);
	bool is_about_waits = query_uses(query, KEY_sync_object) ||
			      query_uses(query, KEY_sync_kind) || query_uses(query, KEY_waker);
	bool is_about_data = query_uses(query, KEY_data_object) ||
			     query_uses(query, KEY_data_address) ||
			     query_uses(query, KEY_cache_line);
	bool is_about_devices = (query_uses(query, KEY_kernel) || query_uses(query, KEY_device) ||
				 query_uses(query, KEY_queue));
	const char *suitable = is_about_waits		      ? known_metric_key(KNOWN_wait_time)
			       : query_uses(query, KEY_state) ? known_metric_key(KNOWN_wall_time)
			       : is_about_devices	      ? METRIC_DEVICE_TIME
			       : is_about_data ? profile_metric_of_data(selection->profile)
					       : query->preferred_metric;
	if (!lead_with(selection, query->sort, "_total"))
		lead_with(selection, suitable, "");
	return NULL;
}

/* Neighbours then share their callers, which every view is quicker for. Drops the unpinned. */
static void order_buckets(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	size_t first = selection->ordered_by_context;
	if (first == selection->buckets.count)
		return;
	AUTO_VECTOR typeof(selection->buckets) rest = {.count = selection->buckets.count - first};
	rest.items = must_copy(selection->buckets.items + first, rest.count * sizeof(*rest.items));
	AUTO_FREE size_t *starts = must_calloc(profile->stacks.count + 1, sizeof(*starts));
	starts[0] = first;
	vector_each(bucket, &rest)
		starts[profile->stacks.items[bucket->stack].rank + 1] +=
			bucket->context != CONTEXT_OF_UNPINNED;
	for (size_t rank = 1; rank <= profile->stacks.count; rank++)
		starts[rank] += starts[rank - 1];
	selection->buckets.count = starts[profile->stacks.count];
	vector_each(bucket, &rest)
		if (bucket->context != CONTEXT_OF_UNPINNED)
			selection->buckets
				.items[starts[profile->stacks.items[bucket->stack].rank]++] =
				*bucket;
}

static struct error *add_up(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	TRY(gather_events(selection));
	selection->totals = ARENA_NEW(&selection->arena, uint64_t, profile->metrics.count);
	vector_each(bucket, &selection->buckets) {
		metrics_combine_all(&profile->metrics, selection->totals, bucket->values);
		selection->samples += bucket->samples;
		selection->truncated_samples +=
			profile_truncation(profile, bucket->stack) ? bucket->samples : 0;
	}
	order_buckets(selection);
	return NULL;
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
			     const struct query *query)
{
	*selection = (struct selection){profile, query};
	TRY(keys_check(profile, query));
	AUTO(buffer) struct buffer recipe = {0};
	gather_put_recipe(&recipe, query);
	if (bytes_equal(buffer_bytes(&recipe), profile->spare->recipe)) {
		*selection = *profile->spare;
		*profile->spare = (struct selection){0};
		selection->query = query;
		return choose_metric(selection);
	}
	TRY(choose_metric(selection));
	TRY(add_up(selection));
	selection->recipe = arena_copy_bytes(&selection->arena, buffer_bytes(&recipe));
	return NULL;
}

void selection_deinit(struct selection *selection)
{
	struct selection dropped = *selection;
	if (dropped.recipe.size && selection != dropped.profile->spare) {
		dropped = *selection->profile->spare;
		*selection->profile->spare = *selection;
	}
	*selection = (struct selection){0};
	vector_free(&dropped.contexts);
	vector_free(&dropped.buckets);
	arena_deinit(&dropped.arena);
}

struct error *selection_functions(const struct selection *selection, struct arena *arena,
				  struct function_set *set)
{
	const struct profile *profile = selection->profile;
	const struct query *query = selection->query;
	if (query->function && part_has(&profile->functions, query->function_id) &&
	    text_equal(query->function, profile->functions.items[query->function_id].name)) {
		*set = function_set_of_one(profile, query->function_id, arena);
		return NULL;
	}
	if (query->function)
		return function_set_named(profile, query->function, arena, set);
	uint64_t *self = ARENA_NEW(arena, uint64_t, profile->functions.count);
	uint32_t hottest = 0;
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		uint32_t function =
			profile->places.items[selection_leaf(selection, bucket, &path)].function;
		self[function] += bucket_lead(selection, bucket);
		if (self[function] > self[hottest])
			hottest = function;
	}
	if (!hottest)
		return error_remedy(
			error_new("there are no samples, so there is no function to show"),
			query_is_filtered(selection->query)
				? "widen the filters"
				: "profile a longer run, or use a shorter --interval");
	*set = function_set_of_one(profile, hottest, arena);
	return NULL;
}
