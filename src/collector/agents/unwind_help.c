#include "collector/agents/unwind_help.h"

#include "collector/agents/jit_list.h"
#include "collector/agents/modules.h"
#include "collector/mapped_file.h"
#include "unwind/guess.h"

static int file_of_table(struct unwind_help *help, const struct mapped_object *object)
{
	if (!map_get(&help->file_by_object, object->local_id)) {
		const struct frame_section *section = &object->table.frames.eh_frame;
		struct agent_frame_table header = {section->address.v, section->bytes.size,
						   section->index.count};
		const struct bytes parts[] = {
			bytes_of(&header, sizeof(header)),
			bytes_of(section->index.items,
				 section->index.count * sizeof(*section->index.items)),
			section->bytes};
		int fd = mapped_file_sealed(parts, ARRAY_SIZE(parts));
		if (fd < 0)
			return -1;
		map_put(&help->file_by_object, object->local_id, fd + 1);
	}
	return dup((int)map_get(&help->file_by_object, object->local_id) - 1);
}

static void describe_module(struct unwind_help *help, const struct guest *guest, uint32_t tid,
			    uint64_t pc, struct answer *answer)
{
	AUTO_VECTOR guest_mapping_list mappings = {0};
	guest_list_mappings(guest, tid, &mappings);
	const struct guest_mapping *mapping = vector_floor(&mappings, start, pc);
	if (!mapping || pc >= mapping->end || !mapping->object)
		return;
	struct mapped_object *object = mapping->object;
	struct image_addr address = {0};
	if (object_unwind_table(object) &&
	    elf_code_address(&object->file, pc - mapping->start + mapping->file_offset, &address))
		answer->file = file_of_table(help, object);
	if (answer->file < 0)
		object = objects_unknown(&guest->house->recorder->unwinder.objects);
	memcpy(answer->values,
	       (const uint64_t[]){mapping->start, mapping->end, pc - address.v, object->local_id},
	       sizeof(answer->values));
}

static struct code_place place_of(const struct guest *guest, uint64_t frame)
{
	struct mapped_object *object = house_object(guest->house, frame >> FRAME_ADDRESS_BITS);
	return (struct code_place){object ? object_unwind_table(object) : NULL,
				   {frame_word(0, frame)}};
}

/* An expression points into our own memory. */
static bool can_travel(const struct unwind_rule *rule)
{
	for (size_t i = 0; i < rule->count; i++)
		if (rule->registers[i].kind >= RECOVER_LOAD_EXPRESSION)
			return false;
	return rule->cfa.kind < RECOVER_LOAD_EXPRESSION;
}

static bool is_walkable(struct code_place place, uint64_t frame)
{
	return place.table || frame == frame_word(0, frame);
}

void unwind_help_answer(struct unwind_help *help, const struct guest *guest,
			const struct agent_message *question, struct answer *answer)
{
	const uint64_t *values = question->values;
	const struct unwind_rule *rule = NULL;
	if (question->question == ASK_MODULE) {
		describe_module(help, guest, guest_translate_tid(guest, question->tid), values[0],
				answer);
	} else if (question->question == ASK_GENERATED) {
		answer->values[0] = jit_list_frame_at(guest, values[0], values[1], &rule);
	} else if (question->question == ASK_CALL) {
		struct code_place caller = place_of(guest, values[0]),
				  callee = place_of(guest, values[1]);
		answer->values[0] = is_walkable(caller, values[0]) &&
				    is_walkable(callee, values[1]) &&
				    guess_is_confirmed(caller, callee, values[2]);
	} else {
		struct code_place place = place_of(guest, values[0]);
		rule = place.table ? unwind_table_rule(place.table, place.address, values[1])
				   : NULL;
	}
	if (rule && can_travel(rule))
		put_bytes(&answer->rest, bytes_of(rule, unwind_rule_size(rule)));
}

void unwind_help_deinit(struct unwind_help *help)
{
	map_each(file, &help->file_by_object)
		close((int)file->value - 1);
	map_deinit(&help->file_by_object);
}
