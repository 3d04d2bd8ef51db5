#include "collector/data_objects.h"

#include "base/file.h"
#include "base/text.h"
#include "engines/procfs.h"

enum {
	/* Past these, accesses are told apart only by their objects. */
	MOST_ADDRESSES = 1 << 18,
	/* How far below sp a function may reach before it moves that. */
	STACK_REACH = 4096,
};

/* A file's data follows its code, at the same distance as the file says. */
frame_id data_find_variable(struct stacks *stacks, const struct live_process *process,
			    uint64_t address)
{
	const struct mapping *mapping = vector_floor(&process->space, start.v, address);
	struct mapped_object *object = mapping ? mapping->object : NULL;
	uint64_t bias;
	if (!object || !object_unwind_table(object) || !object_bias(object, mapping, &bias))
		return 0;
	struct image_addr place = {address - bias};
	vector_each(data, &object->file.segments)
		if (data->p_type == PT_LOAD && (data->p_flags & PF_W) &&
		    place.v - data->p_vaddr < data->p_memsz)
			return stacks_intern_frame(stacks, object, place);
	return 0;
}

static const char *name_of_region(const char *path)
{
	return !*path || text_starts_with(path, "//") ? "[anonymous memory]" : path_base_name(path);
}

/* Of a region's object, only the path is set. */
void data_objects_hear_of_mapping(struct data_objects *objects, struct live_process *process,
				  const struct mapping_news *news)
{
	uint32_t id =
		interner_add(&objects->names, bytes_of_text(name_of_region(news->path)), NULL);
	struct mapped_object *region = map_get_pointer(&objects->region_by_name, id);
	if (!region) {
		region = ARENA_NEW(&objects->names.arena, struct mapped_object, 1);
		region->record.path = (const char *)interner_key(&objects->names, id).data;
		map_put_pointer(&objects->region_by_name, id, region);
	}
	address_space_add(
		&process->data,
		(struct mapping){news->start, {news->start.v + news->size}, .object = region});
}

struct survey {
	struct data_objects *objects;
	struct live_process *process;
};

static void add_surveyed(void *context, const struct mapping_news *news)
{
	const struct survey *survey = context;
	if (!address_space_find(&survey->process->data, news->start))
		data_objects_hear_of_mapping(survey->objects, survey->process, news);
}

static const char *region_at(struct data_objects *objects, struct live_process *process,
			     const struct snapshot *snapshot)
{
	struct run_addr address = {snapshot->access.address};
	const struct stack_copy *stack = &snapshot->stack;
	if ((int64_t)address.v < 0)
		return "[kernel memory]";
	if (address.v + STACK_REACH - stack->start.v <
	    STACK_REACH + (stack->cut_at_limit ? STACK_REACH : stack->bytes.size))
		return "[stack]";
	/* No news tells of what it had from the start, or has moved. */
	if (!address_space_find(&process->data, address) &&
	    snapshot->time >= process->next_survey) {
		procfs_visit_mappings(snapshot->tid, add_surveyed,
				      &(struct survey){objects, process});
		process->next_survey = snapshot->time + SCOPE_RESCAN_PERIOD;
	}
	const struct mapping *mapping = address_space_find(&process->data, address);
	return mapping ? mapping->object->record.path : "[unknown memory]";
}

subject_id data_objects_find(struct data_objects *objects, struct live_process *process,
			     const struct snapshot *snapshot)
{
	if (!snapshot->access.address)
		return 0;
	bool keeps_address =
		objects->places.ids.count < MOST_ADDRESSES && (int64_t)snapshot->access.address > 0;
	struct subject subject = {
		.kind = SUBJECT_DATA,
		.name = region_at(objects, process, snapshot),
		.variable = data_find_variable(objects->stacks, process, snapshot->access.address),
		.identity = keeps_address ? snapshot->access.address : 0};
	return subjects_intern(&objects->places, objects->journal, subject);
}

void data_objects_deinit(struct data_objects *objects)
{
	map_deinit(&objects->region_by_name);
	interner_deinit(&objects->names);
	subjects_deinit(&objects->places);
}
