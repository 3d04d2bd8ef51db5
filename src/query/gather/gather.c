#include "query/gather/gather.h"

#include "query/gather/by_context.h"
#include "query/gather/intervals.h"
#include "query/gather/samples.h"

bool gather_counts_tasks(const struct query *query)
{
	return (query_groups_by(query, KEY_task) || query_groups_by(query, KEY_frame)) &&
	       query_is_of_contexts(query) && query->ignores_stacks;
}

static struct needs needs_of(const struct query *query)
{
	return (struct needs){query_groups_by(query, KEY_cpu),
			      query_uses(query, KEY_waker),
			      query->separates_threads || query_groups_by(query, KEY_thread),
			      query_groups_by(query, KEY_process),
			      !query->ignores_stacks,
			      query_is_about_tasks(query),
			      query_uses(query, KEY_cpu),
			      gather_counts_tasks(query) && query_groups_by(query, KEY_task),
			      gather_counts_tasks(query) && !query_groups_by(query, KEY_task)};
}

static void add_instances(struct scan *scan, enum instance_kind kind)
{
	uint32_t metric = scan->profile->metrics.first_of_tasks;
	vector_each(instance, &scan->profile->tasks.instances) {
		struct bucket *bucket =
			instance->kind == kind && task_choice_admits(&scan->tasks, instance)
				? scan_bucket_of(scan, context_of_instance(&scan->tasks, instance),
						 0)
				: NULL;
		if (bucket) {
			bucket->values[metric] += instance->event->duration;
			bucket->values[metric + 1]++;
		}
	}
}

struct error *gather_events(struct selection *selection)
{
	const struct query *query = selection->query;
	AUTO(scan) struct scan scan = {0};
	TRY(scan_init(&scan, selection, needs_of(query)));
	selection->threads = query->counts_threads ? scan.threads : NULL;
	if (scan_is_by_context(&scan))
		scan_samples_by_context(&scan);
	else
		scan_samples(&scan);
	scan_intervals(&scan);
	if (selection->profile->metrics.first_of_tasks && gather_counts_tasks(query))
		add_instances(&scan,
			      scan.needs.counts_tasks ? INSTANCE_OF_TASK : INSTANCE_OF_FRAME);
	return NULL;
}

void gather_put_recipe(struct buffer *recipe, const struct query *query)
{
	struct needs needs = needs_of(query);
	put_bytes(recipe, bytes_of(&needs, sizeof(needs)));
	array_each(number, ((const uint64_t[]){query->begin, query->end, query->call_stack_mode,
					       query->managed_mode, query->hides_inlined,
					       query->focus != NULL, query->counts_threads,
					       query->filters.count, query->slowest_count}))
		put_uleb(recipe, *number);
	put_bytes(recipe, bytes_of(&query->slowest_percent, sizeof(query->slowest_percent)));
	put_cstr(recipe, query->focus);
	vector_each(filter, &query->filters) {
		put_uleb(recipe, filter->key << 1 | filter->is_negated);
		put_cstr(recipe, filter->value);
	}
	vector_each(pin, &query->pins) {
		if (key_is_of_code(pin->key))
			continue;
		put_uleb(recipe, pin->key << 1 | query->omits_unpinned);
		put_uleb(recipe, pin->value);
	}
}
