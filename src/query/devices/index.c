#include "query/devices/index.h"

#include "base/text.h"
#include "query/profile.h"

/* A device's clock is aligned with ours no better than this. */
enum {
	CLOCK_SLACK = 5000
};

struct reader {
	struct profile *profile;
	struct interner device_keys;
	struct map queue_by_key;
};

static const struct subject *part_subject(const struct part *part, uint64_t id)
{
	return &part->subjects.items[id < part->subjects.count ? id : 0];
}

static uint32_t device_named(struct reader *reader, const struct profile_part *part,
			     const char *name)
{
	struct profile *profile = reader->profile;
	AUTO_FREE char *whole = profile->host_count > 1 ? must_format("%s on %s", name, part->host)
							: must_strdup(name);
	bool is_new;
	uint32_t id = interner_add(&reader->device_keys, bytes_of_text(whole), &is_new);
	if (is_new)
		vector_push(&profile->devices.devices,
			    (struct device){text_made_valid(&profile->arena, whole)});
	return id;
}

static uint32_t queue_of(struct reader *reader, const struct profile_part *part,
			 const struct event *event)
{
	struct profile *profile = reader->profile;
	process_id process = profile->threads.items[event->thread].process;
	uint64_t key = pack_pair(process, event->cpu);
	if (!map_get(&reader->queue_by_key, key)) {
		const struct subject *queue = part_subject(part->part, event->cpu);
		uint32_t device = device_named(reader, part,
					       part_subject(part->part, queue->identity)->name
						       ?: UNKNOWN_NAME);
		const char *name =
			arena_format(&profile->arena, "%s of %s",
				     text_made_valid(&profile->arena, queue->name ?: UNKNOWN_NAME),
				     profile->devices.devices.items[device].name);
		map_put(&reader->queue_by_key, key, profile->devices.queues.count);
		vector_push(&profile->devices.queues, (struct device_queue){name, device, process});
	}
	return map_get(&reader->queue_by_key, key);
}

static void add_operation(struct reader *reader, const struct profile_part *part,
			  const struct event *event)
{
	bool is_transfer = event->flags & EVENT_TRANSFERS;
	uint64_t delay = MIN(event->delay, event->time);
	vector_push(&reader->profile->devices.operations,
		    (struct operation){event->time - delay, event->time - MIN(event->lead, delay),
				       event->time,
				       event->time + MIN(event->duration, UINT64_MAX - event->time),
				       is_transfer ? event->value : 0, event->stack, event->thread,
				       event->subject,
				       is_transfer || event->value >= part->part->subjects.count
					       ? 0
					       : part->subjects[event->value],
				       queue_of(reader, part, event), is_transfer,
				       event->flags & EVENT_UNFINISHED});
}

static void read_track(struct reader *reader, struct track *track)
{
	struct profile *profile = reader->profile;
	const struct profile_part *part = &profile->parts.items[track->part];
	bool is_of_waits = text_equal(track->series->key, SERIES_DEVICE_WAITS);
	if (!is_of_waits && !text_equal(track->series->key, SERIES_OPERATIONS))
		return;
	vector_extend_to(&profile->devices.waits, profile->threads.count);
	vector_each(event, &track->events)
		if (is_of_waits)
			vector_push(&profile->devices.waits.items[event->thread],
				    (struct device_wait){event->time, event->time + event->duration,
							 event->stack,
							 event->cpu ? queue_of(reader, part, event)
								    : 0});
		else
			add_operation(reader, part, event);
	vector_free(&track->events);
}

static int by_start(const void *left, const void *right)
{
	const struct operation *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->queued, b->queued);
}

static int by_time(const void *left, const void *right)
{
	const struct ending *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->operation, b->operation);
}

void device_index_read(struct profile *profile)
{
	struct device_index *index = &profile->devices;
	vector_push(&index->devices, (struct device){profile->subjects.items[0].name});
	vector_push(&index->queues, (struct device_queue){profile->subjects.items[0].name});
	struct reader reader = {profile};
	vector_each(track, &profile->events.tracks)
		if (track->events.count)
			read_track(&reader, track);
	interner_deinit(&reader.device_keys);
	map_deinit(&reader.queue_by_key);
	vector_sort(&index->operations, by_start);
	vector_each(operation, &index->operations)
		if (!operation->is_untimed)
			vector_push(&index->endings, (struct ending){operation->end, operation});
	vector_sort(&index->endings, by_time);
	index->has_issued = ARENA_NEW(&profile->arena, bool, profile->threads.count);
	vector_each(operation, &index->operations)
		index->has_issued[operation->thread] = true;
}

void device_index_deinit(struct device_index *index)
{
	vector_each(waits, &index->waits)
		vector_free(waits);
	vector_free(&index->waits);
	vector_free(&index->devices);
	vector_free(&index->queues);
	vector_free(&index->operations);
	vector_free(&index->endings);
}

const struct device_wait *device_wait_before(const struct profile *profile, thread_id thread,
					     uint64_t instant)
{
	const struct device_index *index = &profile->devices;
	return thread < index->waits.count
		       ? vector_floor(&index->waits.items[thread], start, instant - 1)
		       : NULL;
}

/* Those that ended after `after`, and by about `until`, from the last on. */
#define endings_between(ending, index, after, until)                               \
	for (const struct ending *ending =                                         \
		     vector_floor(&(index)->endings, time, (until) + CLOCK_SLACK); \
	     ending && ending->time > (after);                                     \
	     ending = ending == (index)->endings.items ? NULL : ending - 1)

struct operation *operation_awaited(const struct profile *profile, thread_id thread,
				    const struct device_wait *wait, uint64_t instant)
{
	const struct device_index *index = &profile->devices;
	uint64_t until = MIN(instant, wait->end);
	endings_between(ending, index, wait->start, until) {
		struct operation *operation = ending->operation;
		if (operation->start < until &&
		    (wait->queue ? operation->queue == wait->queue
				 : index->queues.items[operation->queue].process ==
					   profile->threads.items[thread].process))
			return operation;
	}
	return NULL;
}

struct operation *operation_ahead_of(const struct profile *profile,
				     const struct operation *operation)
{
	const struct device_index *index = &profile->devices;
	const struct device_queue *queues = index->queues.items;
	endings_between(ending, index, operation->queued, operation->start)
		if (ending->operation->start < operation->start &&
		    queues[ending->operation->queue].device == queues[operation->queue].device)
			return ending->operation;
	return NULL;
}

struct operation *operation_under_way(const struct profile *profile, thread_id thread,
				      uint64_t instant)
{
	const struct device_index *index = &profile->devices;
	struct operation *last = vector_floor(&index->operations, start, instant - 1);
	return last && last->end >= instant &&
			       index->queues.items[last->queue].process ==
				       profile->threads.items[thread].process
		       ? last
		       : NULL;
}
