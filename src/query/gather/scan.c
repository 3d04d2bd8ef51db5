#include "query/gather/scan.h"

#include "query/gather/gather.h"
#include "query/stack_traits.h"

enum {
	RECENT_CONTEXTS = 1024
};

struct recent_context {
	struct context context;
	uint32_t index;
	bool is_set;
};

/* One stack stands for all that are alike in their use of the CPU, and in being truncated. */
static void choose_stand_ins(struct scan *scan)
{
	const struct profile *profile = scan->profile;
	stack_id firsts[CPU_SPIN + 1][2] = {0};
	scan->stand_ins = ARENA_NEW(&scan->arena, stack_id, profile->stacks.count);
	for (stack_id stack = 1; stack < profile->stacks.count; stack++) {
		stack_id *first = &firsts[stack_cpu_use(profile, stack)]
					 [profile_truncation(profile, stack) != 0];
		scan->stand_ins[stack] = *first = *first ?: stack;
	}
}

struct error *scan_init(struct scan *scan, struct selection *selection, struct needs needs)
{
	const struct profile *profile = selection->profile;
	*scan = (struct scan){selection, profile,
			      selection_begin(selection) ? selection_begin_instant(selection) : 0,
			      selection_end_instant(selection), needs};
	TRY(stack_filter_init(&scan->stacks, profile, selection->query));
	task_choice_init(&scan->tasks, profile, selection->query);
	if (needs.process)
		scan->thread_by_process =
			ARENA_NEW(&scan->arena, thread_id, profile->processes.count);
	if (!needs.stack)
		choose_stand_ins(scan);
	scan->recent = ARENA_NEW(&scan->arena, struct recent_context, RECENT_CONTEXTS);
	scan->traits = ARENA_NEW(&scan->arena, struct known_trait, profile->events.traits.count);
	scan->threads = ARENA_NEW(&selection->arena, struct thread_share, profile->threads.count);
	return NULL;
}

static void forget(struct bucket_numbers *numbers)
{
	map_deinit(&numbers->of_few);
	free(numbers->of_all);
}

static void remember(struct bucket_numbers *numbers, size_t stack_count, stack_id stack,
		     uint32_t number)
{
	if (!numbers->of_all && numbers->of_few.capacity * sizeof(struct map_entry) >=
					stack_count * sizeof(uint32_t) / 2) {
		numbers->of_all = must_calloc(stack_count, sizeof(uint32_t));
		map_each(entry, &numbers->of_few)
			numbers->of_all[entry->key] = entry->value;
		map_deinit(&numbers->of_few);
	}
	if (numbers->of_all)
		numbers->of_all[stack] = number;
	else
		map_put(&numbers->of_few, stack, number);
}

void scan_deinit(struct scan *scan)
{
	stack_filter_deinit(&scan->stacks);
	task_choice_deinit(&scan->tasks);
	vector_each(numbers, &scan->of_contexts)
		forget(numbers);
	vector_free(&scan->of_contexts);
	forget(&scan->of_unpinned);
	vector_free(&scan->unsettled);
	interner_deinit(&scan->contexts);
	interner_deinit(&scan->merged_contexts);
	vector_free(&scan->context_indexes);
	arena_deinit(&scan->arena);
}

/* Threads run the same stacks, so a bucket for each would multiply the work of every view. */
static uint32_t add_context(struct scan *scan, struct context context)
{
	struct selection *selection = scan->selection;
	if (!filters_admit_context(scan->profile, selection->query, &context))
		return CONTEXT_REJECTED;
	if (!pins_admit_context(scan->profile, selection->query, &context))
		return selection->query->omits_unpinned ? CONTEXT_REJECTED : CONTEXT_OF_UNPINNED;
	context.cpu = scan->needs.cpu ? context.cpu : 0;
	if (!scan->needs.thread && scan->thread_by_process) {
		thread_id *first =
			&scan->thread_by_process[scan->profile->threads.items[context.thread]
							 .process];
		context.thread = *first = *first ?: context.thread;
	} else if (!scan->needs.thread) {
		context.thread = 0;
	}
	bool is_new;
	uint32_t id =
		interner_add(&scan->merged_contexts, bytes_of(&context, sizeof(context)), &is_new);
	if (is_new)
		vector_push(&selection->contexts, context);
	vector_extend_to(&scan->of_contexts, id);
	return id - 1;
}

uint32_t scan_context_index(struct scan *scan, struct context context)
{
	context.cpu = scan->needs.cpu_to_filter ? context.cpu : 0;
	context.waker = scan->needs.waker ? context.waker : 0;
	struct recent_context *recent =
		&scan->recent[hash_integer(pack_pair(context.thread + context.waker,
						     context.subject * 4 + context.state) +
					   context.cpu + (uint64_t)context.task * 97 +
					   context.frame + (uint64_t)context.queue * 389) %
			      RECENT_CONTEXTS];
	if (recent->is_set && memcmp(&context, &recent->context, sizeof(context)) == 0)
		return recent->index;
	bool is_new;
	uint32_t id = interner_add(&scan->contexts, bytes_of(&context, sizeof(context)), &is_new);
	if (is_new)
		vector_push(&scan->context_indexes, add_context(scan, context));
	*recent = (struct recent_context){context, scan->context_indexes.items[id - 1], true};
	return recent->index;
}

struct known_trait scan_learn_trait(struct scan *scan, thread_id thread, uint32_t index)
{
	const struct sample_trait *trait = &scan->profile->events.traits.items[index];
	struct context context = {trait->part, thread, trait->cpu, trait->subject,
				  .role = trait->role};
	return (struct known_trait){thread + 1, scan_context_index(scan, context), trait->value};
}

bool scan_admits_thread(const struct scan *scan, thread_id thread)
{
	if (!thread)
		return true;
	const struct query *query = scan->selection->query;
	vector_each(pin, &query->pins)
		if (query->omits_unpinned && key_is_of_thread(pin->key) &&
		    pin->value !=
			    key_value(scan->profile, pin->key, 0,
				      &(struct context){scan->profile->threads.items[thread].part,
							thread}))
			return false;
	return filters_admit_thread(scan->profile, query, thread);
}

struct bucket bucket_made(const struct profile *profile, struct arena *arena, uint32_t context,
			  stack_id stack)
{
	uint64_t *values = ARENA_NEW(arena, uint64_t, profile->metrics.count);
	/* A fresh page that is first read, and then written, faults twice. */
	values[0] = values[profile->metrics.count - 1] = 0;
	return (struct bucket){stack, context, .values = values};
}

struct bucket *scan_bucket_at(struct scan *scan, uint32_t context, stack_id stack)
{
	struct selection *selection = scan->selection;
	struct bucket_numbers *numbers = context == CONTEXT_OF_UNPINNED
						 ? &scan->of_unpinned
						 : &scan->of_contexts.items[context];
	uint64_t number =
		numbers->of_all ? numbers->of_all[stack] : map_get(&numbers->of_few, stack);
	if (number)
		return &selection->buckets.items[number - 1];
	remember(numbers, scan->profile->stacks.count, stack, selection->buckets.count + 1);
	return vector_push(&selection->buckets,
			   bucket_made(scan->profile, &selection->arena, context, stack));
}

struct bucket *scan_bucket_of(struct scan *scan, struct context context, stack_id stack)
{
	uint32_t index = scan_context_index(scan, context);
	if (index == CONTEXT_REJECTED || !stack_filter_admits(&scan->stacks, stack))
		return NULL;
	scan->threads[context.thread].is_present = true;
	return scan_bucket_at(scan, index, scan_stand_in(scan, stack));
}

void bucket_add_amount(const struct profile *profile, struct bucket *bucket, uint32_t metric,
		       uint64_t value)
{
	static const enum known_metric by_use[] = {[CPU_EFFECTIVE] = KNOWN_effective_time,
						   [CPU_OVERHEAD] = KNOWN_overhead_time,
						   [CPU_SPIN] = KNOWN_spin_time};
	bucket->values[metric] += value;
	if (metric != KNOWN_cpu_time)
		return;
	bucket->values[by_use[stack_cpu_use(profile, bucket->stack)]] += value;
	if (profile->timeline)
		bucket->values[KNOWN_wall_time] += value;
}

void bucket_add_samples(const struct profile *profile, struct bucket *bucket, uint32_t metric,
			uint64_t count, uint64_t value)
{
	uint32_t metric_of_count = profile->metrics.items[metric].samples;
	if (metric_of_count)
		bucket->values[metric_of_count] += count;
	else if (metric == KNOWN_cpu_time)
		bucket->samples += count;
	bucket_add_amount(profile, bucket, metric, value);
}
