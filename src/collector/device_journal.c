#include "collector/device_journal.h"

#include <inttypes.h>
#include <libiberty/demangle.h>

#include "base/text.h"

/* A program may launch with other sizes each time. */
enum {
	MOST_SUBJECTS_FOR_SIZES = 1 << 18
};

void device_journal_deinit(struct device_journal *devices)
{
	subjects_deinit(&devices->subjects);
	interner_deinit(&devices->names);
	vector_free(&devices->works);
	map_deinit(&devices->sync_by_queue);
}

static subject_id intern(struct device_journal *devices, struct subject subject)
{
	return subjects_intern(&devices->subjects, devices->journal, subject);
}

static subject_id sync_object_named(struct device_journal *devices, const char *name)
{
	return intern(devices,
		      (struct subject){0, SUBJECT_SYNC_OBJECT, name, SYNC_DEVICE, .type = name});
}

subject_id device_journal_queue(struct device_journal *devices, const char *device,
				const char *queue)
{
	subject_id id =
		intern(devices,
		       (struct subject){
			       0, SUBJECT_QUEUE, queue,
			       .identity = intern(devices, (struct subject){0, "device", device})});
	AUTO_FREE char *whole = must_format("%s of %s", queue, device);
	map_put(&devices->sync_by_queue, id, sync_object_named(devices, whole));
	return id;
}

static frame_id add_frame(struct device_journal *devices, const char *name)
{
	struct unwinder *unwinder = devices->unwinder;
	struct mapped_object *object = objects_add(
		&unwinder->objects,
		(struct code_object){.kind = OBJECT_STUB,
				     .path = DEVICE_MODULE,
				     .function = arena_strdup(&unwinder->objects.arena, name)},
		-1);
	stacks_announce_object(&unwinder->stacks, object);
	AUTO(buffer) struct buffer lines = {0};
	put_uleb(&lines, object->record.id);
	put_uleb(&lines, 0);
	return stacks_announce_frame(&unwinder->stacks, object, (struct image_addr){0},
				     buffer_bytes(&lines));
}

struct named_work device_journal_work(struct device_journal *devices, enum device_work kind,
				      const char *name)
{
	name = name && *name && kind == WORK_KERNEL ? name : device_work_name(kind);
	bool is_new;
	uint32_t id = interner_add(&devices->names, bytes_of_text(name), &is_new);
	if (is_new) {
		AUTO_FREE char *demangled = cplus_demangle(name, DMGL_GNU_V3);
		name = demangled ?: name;
		vector_push(&devices->works,
			    (struct named_work){
				    intern(devices, (struct subject){0, SUBJECT_KERNEL, name}),
				    add_frame(devices, name)});
	}
	return devices->works.items[id - 1];
}

static void put_sizes(struct buffer *text, const char *lead, const uint64_t *items, size_t count)
{
	for (size_t i = 0; i < count && items[i]; i++)
		put_format(text, "%s%" PRIu64, i ? "×" : lead, items[i]);
}

subject_id device_journal_sizes(struct device_journal *devices, const uint64_t *all_items,
				const uint64_t *group_items)
{
	if (!all_items[0] || devices->subjects.ids.count >= MOST_SUBJECTS_FOR_SIZES)
		return 0;
	size_t dimensions = all_items[2] > 1 ? 3 : all_items[1] > 1 ? 2 : 1;
	AUTO(buffer) struct buffer text = {0};
	put_sizes(&text, "", all_items, dimensions);
	put_sizes(&text, " in groups of ", group_items, dimensions);
	return intern(devices, (struct subject){0, "sizes", buffer_text(&text)});
}

void device_journal_add_operation(struct device_journal *devices, struct device_command command,
				  struct host_call call, struct device_times times)
{
	bool is_timed = times.end;
	if (!is_timed)
		times.submitted = times.start = times.end = times.queued;
	journal_add_event(
		devices->journal, JOURNAL_OPERATIONS,
		(struct event){
			times.start, times.end - times.start, command.size, .thread = call.thread,
			.stack = stacks_intern_call(&devices->unwinder->stacks,
						    (struct stack){call.stack, command.work.frame}),
			.subject = command.work.subject, .cpu = command.queue,
			.flags = (command.is_transfer ? EVENT_TRANSFERS : 0) |
				 (is_timed ? 0 : EVENT_UNFINISHED),
			.delay = times.start - times.queued,
			.lead = times.start - times.submitted});
}

static struct event event_of_call(struct host_call call)
{
	return (struct event){call.start, call.end - call.start, .thread = call.thread,
			      .stack = call.stack};
}

void device_journal_add_wait(struct device_journal *devices, struct host_call call,
			     subject_id queue)
{
	struct event event = event_of_call(call);
	event.subject =
		map_get(&devices->sync_by_queue, queue) ?: sync_object_named(devices, "Device");
	event.cpu = queue;
	journal_add_event(devices->journal, JOURNAL_DEVICE_WAITS, event);
}

void device_journal_add_build(struct device_journal *devices, struct host_call call)
{
	struct event event = event_of_call(call);
	event.value = event.duration;
	if (event.duration)
		journal_add_event(devices->journal, JOURNAL_BUILD_TIME, event);
}
