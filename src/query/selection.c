#include "query/selection.h"

#include "base/text.h"
#include "query/gather.h"

static bool filters_by(const struct query *query, enum query_key first, enum query_key last)
{
	vector_each(filter, &query->filters)
		if (filter->key >= first && filter->key <= last)
			return true;
	return false;
}

static bool passes_through(const struct profile *profile, const step_list *path,
			   struct function_set functions)
{
	vector_each(step, path)
		if (functions.has[step_function(profile, step)])
			return true;
	return false;
}

static struct error *filter_by_code(struct selection *selection)
{
	const struct query *query = selection->query;
	struct function_set focus = {0};
	if (query->focus)
		TRY(function_set_named(selection->profile, query->focus, &selection->arena,
				       &focus));
	else if (!filters_by(query, KEY_function, KEY_tier))
		return NULL;
	AUTO_VECTOR step_list path = {0};
	/* A focus on a function holds also where the view hides that function. */
	const struct query hiding_nothing = {0};
	size_t kept = 0;
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		if (!filters_admit_place(selection->profile, query, vector_last(&path)->place))
			continue;
		if (focus.has)
			path_of_stack(selection->profile, &hiding_nothing, bucket->stack, &path);
		if (!focus.has || passes_through(selection->profile, &path, focus))
			selection->buckets.items[kept++] = *bucket;
	}
	selection->buckets.count = kept;
	return NULL;
}

/* `suffix` may follow its key. */
static bool lead_with(struct selection *selection, const char *typed, const char *suffix)
{
	const struct metrics *metrics = &selection->profile->metrics;
	for (uint32_t i = 0; typed && i < metrics->count; i++) {
		const char *key = metrics->items[i].key;
		if (key_is_typed_as(key, typed) ||
		    key_is_typed_as(arena_format(&selection->arena, "%s%s", key, suffix), typed)) {
			selection->metric = i;
			return true;
		}
	}
	return false;
}

static struct error *refuse_metric(const struct profile *profile, const char *typed)
{
	AUTO(buffer) struct buffer keys = {0};
	vector_each(metric, &profile->metrics)
		put_format(&keys, "%s%s", keys.count ? ", " : "", metric->key);
	return error_remedy(error_usage("this result has no metric '%s'", typed), "it has %s%s",
			    buffer_text(&keys),
			    profile->timeline ? ""
					      : "; 'attune collect threading' adds those of waits");
}

static struct error *choose_metric(struct selection *selection)
{
	const struct query *query = selection->query;
	if (query->metric)
		return lead_with(selection, query->metric, "")
			       ? NULL
			       : refuse_metric(selection->profile, query->metric);
	bool is_about_waits = query_uses(query, KEY_sync_object) ||
			      query_uses(query, KEY_sync_kind) || query_uses(query, KEY_waker);
	const char *suitable = is_about_waits		      ? known_metric_key(KNOWN_wait_time)
			       : query_uses(query, KEY_state) ? known_metric_key(KNOWN_wall_time)
							      : query->preferred_metric;
	if (!lead_with(selection, query->sort, "_total"))
		lead_with(selection, suitable, "");
	return NULL;
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
			     const struct query *query)
{
	*selection = (struct selection){profile, query};
	TRY(keys_check(profile, query));
	TRY(choose_metric(selection));
	TRY(gather_events(selection));
	TRY(filter_by_code(selection));
	selection->totals = ARENA_NEW(&selection->arena, uint64_t, profile->metrics.count);
	vector_each(bucket, &selection->buckets) {
		for (uint32_t i = 0; i < profile->metrics.count; i++)
			metrics_combine(&profile->metrics, i, &selection->totals[i],
					bucket->values[i]);
		selection->samples += bucket->samples;
		selection->truncated_samples +=
			profile_truncation(profile, bucket->stack) ? bucket->samples : 0;
	}
	return NULL;
}

void selection_deinit(struct selection *selection)
{
	vector_free(&selection->contexts);
	vector_free(&selection->buckets);
	arena_deinit(&selection->arena);
}

struct error *selection_functions(const struct selection *selection, struct arena *arena,
				  struct function_set *set)
{
	const struct profile *profile = selection->profile;
	if (selection->query->function)
		return function_set_named(profile, selection->query->function, arena, set);
	uint64_t *self = ARENA_NEW(arena, uint64_t, profile->functions.count);
	uint32_t hottest = 0;
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		uint32_t function = step_function(profile, vector_last(&path));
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
