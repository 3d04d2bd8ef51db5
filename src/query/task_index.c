#include "query/task_index.h"

#include "base/text.h"
#include "query/profile.h"

typedef VECTOR(uint32_t) open_list;

const char *instance_kind_name(enum instance_kind kind)
{
	static const char *const names[] = {"task", "frame", "wait"};
	return names[kind];
}

enum instance_kind instance_kind_of(const struct series *series)
{
	static const char *const keys[] = {SERIES_TASKS, SERIES_FRAMES, SERIES_NAMED_WAITS};
	enum instance_kind kind = 0;
	while (kind < INSTANCE_KIND_COUNT &&
	       !(series->shape == EVENT_MARKER && text_equal(series->key, keys[kind])))
		kind++;
	return kind;
}

static uint32_t nest_of(struct task_index *index, uint32_t outer, subject_id name)
{
	if (!map_get(&index->nest_by_pair, pack_pair(outer, name))) {
		map_put(&index->nest_by_pair, pack_pair(outer, name), index->nests.count);
		vector_push(&index->nests, (struct nest){name, outer});
	}
	return map_get(&index->nest_by_pair, pack_pair(outer, name));
}

/* Where only sums are stored, their subjects tell the nesting. */
static void nest_subjects(struct profile *profile)
{
	struct task_index *index = &profile->tasks;
	vector_extend_to(&index->nest_by_subject, profile->subjects.count);
	vector_each(subject, &profile->subjects) {
		size_t id = subject - profile->subjects.items;
		if (text_equal(subject->kind, SUBJECT_TASK))
			index->nest_by_subject.items[id] =
				nest_of(index,
					subject->identity < id
						? index->nest_by_subject.items[subject->identity]
						: 0,
					subject->id);
	}
}

static int outermost_first(const void *left, const void *right)
{
	const struct event *a = ((const struct instance *)left)->event,
			   *b = ((const struct instance *)right)->event;
	return COMPARE(a->time, b->time) ?: COMPARE(b->duration, a->duration) ?: COMPARE(a->subject, b->subject);
}

static void list_instances(struct profile *profile)
{
	vector_each(track, &profile->events.tracks) {
		const struct profile_part *part = &profile->parts.items[track->part];
		enum instance_kind kind = instance_kind_of(track->series);
		for (size_t i = 0; kind < INSTANCE_KIND_COUNT && i < track->events.count; i++) {
			const struct event *event = &track->events.items[i];
			vector_push(&profile->tasks.instances,
				    (struct instance){
					    event,
					    .metadata = event->value < part->part->subjects.count
								? part->subjects[event->value]
								: 0,
					    .kind = kind});
		}
	}
	vector_sort(&profile->tasks.instances, outermost_first);
}

/* Instances that overlap without nesting may end while a later one covers them. */
static void close_until(const struct task_index *index, open_list *open, cover_list *covers,
			uint64_t time)
{
	const struct instance *instances = index->instances.items;
	while (open->count && instance_end(&instances[*vector_last(open) - 1]) <= time) {
		uint64_t end = instance_end(&instances[*vector_last(open) - 1]);
		while (open->count && instance_end(&instances[*vector_last(open) - 1]) <= end)
			open->count--;
		vector_push(covers, (struct cover){end, open->count ? *vector_last(open) : 0});
	}
}

static void lay_out(struct profile *profile, enum instance_kind kind)
{
	struct task_index *index = &profile->tasks;
	AUTO_VECTOR VECTOR(open_list) open = {0};
	vector_extend_to(&open, kind == INSTANCE_OF_TASK ? profile->threads.count
							 : profile->processes.count);
	vector_extend_to(&index->covers[kind], open.count);
	vector_each(instance, &index->instances) {
		const struct event *event = instance->event;
		if (instance->kind != kind || (event->flags & EVENT_OVERLAPS))
			continue;
		size_t owner = kind == INSTANCE_OF_TASK
				       ? event->thread
				       : profile->threads.items[event->thread].process;
		open_list *around = &open.items[owner];
		close_until(index, around, &index->covers[kind].items[owner], event->time);
		const struct instance *outer =
			around->count ? &index->instances.items[*vector_last(around) - 1] : NULL;
		if (outer && instance_end(outer) >= instance_end(instance)) {
			instance->outer = *vector_last(around);
			instance->nest =
				nest_of(index, outer->nest, instance_name(index, instance));
		}
		vector_push(around, instance - index->instances.items + 1);
		vector_push(&index->covers[kind].items[owner],
			    (struct cover){event->time, *vector_last(around)});
	}
	vector_each(around, &open) {
		close_until(index, around, &index->covers[kind].items[around - open.items],
			    UINT64_MAX);
		vector_free(around);
	}
}

void task_index_read(struct profile *profile)
{
	struct task_index *index = &profile->tasks;
	vector_push(&index->nests, (struct nest){0});
	nest_subjects(profile);
	list_instances(profile);
	vector_each(instance, &index->instances)
		instance->nest =
			index->nest_by_subject.items[instance->event->subject]
				?: nest_of(index, 0,
					   profile->subjects.items[instance->event->subject].id);
	lay_out(profile, INSTANCE_OF_TASK);
	lay_out(profile, INSTANCE_OF_FRAME);
}

void task_index_deinit(struct task_index *index)
{
	array_each(lists, index->covers) {
		vector_each(covers, lists)
			vector_free(covers);
		vector_free(lists);
	}
	vector_free(&index->instances);
	vector_free(&index->nests);
	map_deinit(&index->nest_by_pair);
	vector_free(&index->nest_by_subject);
}
