#include "query/task_choice.h"

#include <math.h>

#include "base/text.h"

static int slowest_first(const void *left, const void *right)
{
	const struct instance *a = *(const struct instance *const *)left,
			      *b = *(const struct instance *const *)right;
	return COMPARE(b->event->duration, a->event->duration) ?: COMPARE(a, b);
}

bool task_choice_names(const struct task_choice *choice, const struct instance *instance)
{
	const struct profile *profile = choice->profile;
	enum query_key key = choice->kind == INSTANCE_OF_TASK ? KEY_task : KEY_frame;
	vector_each(filter, &choice->query->filters)
		if (filter->key == key && !filter->is_negated && instance->kind == choice->kind &&
		    text_equal(
			    filter->value,
			    profile->subjects.items[instance_name(&profile->tasks, instance)].name))
			return true;
	return !query_asks_for(choice->query, key);
}

void task_choice_init(struct task_choice *choice, const struct profile *profile,
		      const struct query *query)
{
	*choice = (struct task_choice){profile, query,
				       query_asks_for(query, KEY_task) ? INSTANCE_OF_TASK
								       : INSTANCE_OF_FRAME};
	if (!query_has_slowest(query))
		return;
	const struct instance *instances = profile->tasks.instances.items;
	AUTO_VECTOR VECTOR(const struct instance *) named = {0};
	vector_each(instance, &profile->tasks.instances)
		if (!(instance->event->flags & EVENT_UNFINISHED) &&
		    task_choice_names(choice, instance) && task_choice_admits(choice, instance))
			vector_push(&named, instance);
	vector_sort(&named, slowest_first);
	size_t count = query->slowest_count
			       ?: (size_t)ceil((double)named.count * query->slowest_percent / 100);
	choice->is_slow = must_calloc(profile->tasks.instances.count + 1, sizeof(*choice->is_slow));
	for (size_t i = 0; i < MIN(count, named.count); i++)
		choice->is_slow[named.items[i] - instances + 1] = true;
	vector_each(instance, &profile->tasks.instances)
		choice->is_slow[instance - instances + 1] |= choice->is_slow[instance->outer];
}

void task_choice_deinit(struct task_choice *choice)
{
	free(choice->is_slow);
}

struct task_stretch stretch_at(const struct task_choice *choice, thread_id thread, uint64_t instant)
{
	const struct task_index *index = &choice->profile->tasks;
	struct task_stretch stretch = {UINT64_MAX, .is_chosen = true};
	for (enum instance_kind kind = 0; kind < ARRAY_SIZE(index->covers); kind++) {
		const cover_list *covers =
			&index->covers[kind]
				 .items[kind == INSTANCE_OF_TASK
						? thread
						: choice->profile->threads.items[thread].process];
		const struct cover *cover = vector_floor(covers, start, instant);
		size_t next = cover ? cover - covers->items + 1 : 0;
		uint32_t instance = cover ? cover->instance : 0;
		if (next < covers->count)
			stretch.end = MIN(stretch.end, covers->items[next].start);
		*(kind == INSTANCE_OF_TASK ? &stretch.task : &stretch.frame) =
			instance ? index->instances.items[instance - 1].nest : 0;
		if (choice->is_slow && kind == choice->kind)
			stretch.is_chosen = choice->is_slow[instance];
	}
	return stretch;
}

struct context context_of_instance(const struct task_choice *choice,
				   const struct instance *instance)
{
	const struct event *event = instance->event;
	const struct profile_thread *thread = &choice->profile->threads.items[event->thread];
	struct task_stretch stretch = instance->kind == INSTANCE_OF_FRAME
					      ? (struct task_stretch){.frame = instance->nest}
					      : stretch_at(choice, event->thread, event->time);
	return (struct context){thread->part, event->thread,
				.role = role_at(choice->profile, event->thread, event->time, 0),
				.task = instance->kind == INSTANCE_OF_TASK ? instance->nest
									   : stretch.task,
				.frame = stretch.frame};
}

bool task_choice_admits(const struct task_choice *choice, const struct instance *instance)
{
	const struct profile *profile = choice->profile;
	const struct query *query = choice->query;
	const struct event *event = instance->event;
	uint64_t start = event->time - MIN(event->time, profile->start_time);
	if (start < MAX(query->begin, profile->kept_from) || (query->end && start >= query->end))
		return false;
	if (choice->is_slow &&
	    !(instance->kind == choice->kind
		      ? choice->is_slow[instance - profile->tasks.instances.items + 1]
		      : stretch_at(choice, event->thread, event->time).is_chosen))
		return false;
	if (!query->filters.count)
		return true;
	struct context context = context_of_instance(choice, instance);
	return filters_admit_context(profile, query, &context);
}
