#include "query/selection.h"

#include "base/text.h"

#define REJECTED UINT32_MAX

struct scan {
	struct selection *selection;
	uint64_t begin, end; /* on the part's own clock */
	uint32_t part;
	bool needs_cpu;
	struct map bucket_by_key;
	struct interner contexts;
	VECTOR(uint32_t) context_indexes; /* by the interner's id, less 1 */
	struct context recent;
	uint32_t recent_index;
};

static void scan_deinit(struct scan *scan)
{
	map_deinit(&scan->bucket_by_key);
	interner_deinit(&scan->contexts);
	vector_free(&scan->context_indexes);
}

static uint32_t index_of_context(struct scan *scan, struct context context)
{
	if (scan->context_indexes.count && memcmp(&context, &scan->recent, sizeof(context)) == 0)
		return scan->recent_index;
	struct selection *selection = scan->selection;
	bool added;
	uint32_t id = interner_add(&scan->contexts, bytes_of(&context, sizeof(context)), &added);
	if (added) {
		bool is_admitted =
			filters_admit_context(selection->profile, selection->query, &context);
		vector_push(&scan->context_indexes,
			    is_admitted ? selection->contexts.count : REJECTED);
		if (is_admitted)
			vector_push(&selection->contexts, context);
	}
	scan->recent = context;
	scan->recent_index = scan->context_indexes.items[id - 1];
	return scan->recent_index;
}

/* An interval that is partly in the range counts in proportion. */
static bool clip(const struct scan *scan, const struct event *event, uint64_t *value)
{
	*value = event->value;
	if (!event->duration)
		return event->time >= scan->begin && event->time < scan->end;
	uint64_t begin = MAX(event->time, scan->begin),
		 end = MIN(event->time + event->duration, scan->end);
	if (begin < end)
		*value = (uint64_t)((__uint128_t)event->value * (end - begin) / event->duration);
	return begin < end;
}

static void add_events(void *argument, const struct event *events, size_t count)
{
	struct scan *scan = argument;
	struct selection *selection = scan->selection;
	const struct profile_part *part = &selection->profile->parts.items[scan->part];
	for (const struct event *event = events; event < events + count; event++) {
		uint32_t metric = part->metric_by_series[event->series];
		uint64_t value;
		if (!metric || !clip(scan, event, &value))
			continue;
		thread_id thread = event->thread ? part->threads_before + event->thread : 0;
		uint32_t context =
			index_of_context(scan, (struct context){scan->part, metric - 1, thread,
								scan->needs_cpu ? event->cpu : 0,
								part->subjects[event->subject]});
		if (context == REJECTED)
			continue;
		stack_id stack = event->stack ? part->stacks_before + event->stack : 0;
		uint64_t number = map_get(&scan->bucket_by_key, pack_pair(stack, context));
		if (!number) {
			vector_push(&selection->buckets, (struct bucket){stack, context});
			number = selection->buckets.count;
			map_put(&scan->bucket_by_key, pack_pair(stack, context), number);
		}
		selection->buckets.items[number - 1].value += value;
		selection->buckets.items[number - 1].events++;
	}
}

static bool filters_by(const struct query *query, enum query_key first, enum query_key last)
{
	vector_each(filter, &query->filters)
		if (filter->key >= first && filter->key <= last)
			return true;
	return false;
}

static uint64_t on_clock_of(const struct part *part, uint64_t instant)
{
	int64_t local = (int64_t)(instant - part->facts[FACT_clock_offset].number);
	return local < 0 ? 0 : local;
}

static struct error *scan_parts(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct query *query = selection->query;
	AUTO(scan)
	struct scan scan = {selection, .needs_cpu = query_groups_by(query, KEY_cpu) ||
						    filters_by(query, KEY_cpu, KEY_cpu)};
	for (; scan.part < profile->parts.count; scan.part++) {
		const struct part *part = profile->parts.items[scan.part].part;
		uint64_t begin = selection_begin(selection);
		scan.begin = begin ? on_clock_of(part, profile->start_time + begin) : 0;
		scan.end = query->end ? on_clock_of(part, profile->start_time + query->end)
				      : UINT64_MAX;
		TRY(part_scan_events(part, scan.begin, scan.end,
				     (struct event_sink){&scan, add_events}));
	}
	return NULL;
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
	else if (!filters_by(query, KEY_function, KEY_source_line))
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

static struct error *choose_metric(struct selection *selection)
{
	const struct query *query = selection->query;
	AUTO(buffer) struct buffer keys = {0};
	for (uint32_t i = 0; i < selection->profile->metrics.count; i++) {
		const char *key = selection->profile->metrics.items[i].key;
		const char *wanted = query->metric ?: query->sort ?: key;
		if (key_is_typed_as(key, wanted) ||
		    (!query->metric &&
		     key_is_typed_as(arena_format(&selection->arena, "%s_total", key), wanted))) {
			selection->metric = i;
			return NULL;
		}
		put_format(&keys, "%s%s", i ? ", " : "", key);
	}
	if (!query->metric)
		return NULL;
	return error_remedy(error_usage("this result has no metric '%s'", query->metric),
			    "it has %s", buffer_text(&keys));
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
			     const struct query *query)
{
	*selection = (struct selection){profile, query};
	TRY(keys_check(profile, query));
	TRY(choose_metric(selection));
	TRY(scan_parts(selection));
	TRY(filter_by_code(selection));
	selection->totals = ARENA_NEW(&selection->arena, uint64_t, profile->metrics.count);
	vector_each(bucket, &selection->buckets) {
		uint32_t metric = bucket_metric(selection, bucket);
		selection->totals[metric] += bucket->value;
		if (metric == selection->metric) {
			selection->samples += bucket->events;
			selection->truncated_samples +=
				profile_truncation(profile, bucket->stack) ? bucket->events : 0;
		}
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
