#include "capture/writer.h"

#include "model/instruction_set.h"

void capture_writer_init(struct capture_writer *writer, int socket)
{
	*writer = (struct capture_writer){.socket = socket};
	put_text(&writer->unsent, CAPTURE_MAGIC);
	put_u8(&writer->unsent, CAPTURE_VERSION);
}

void capture_writer_deinit(struct capture_writer *writer)
{
	buffer_deinit(&writer->unsent);
	buffer_deinit(&writer->fields);
	vector_free(&writer->unsent_files);
}

void capture_write(struct capture_writer *writer, const struct record *record)
{
	writer->fields.count = 0;
	record_encode(record, &writer->fields);
	put_uleb(&writer->unsent, record->type);
	put_counted(&writer->unsent, buffer_bytes(&writer->fields));
}

void capture_write_object(struct capture_writer *writer, const struct code_object *object, int file)
{
	capture_write(writer, &(struct record){RECORD_OBJECT, .object = {*object, file >= 0}});
	if (file >= 0)
		vector_push(&writer->unsent_files, file);
}

void capture_write_number(struct capture_writer *writer, enum fact_key key, uint64_t number)
{
	capture_write(writer,
		      &(struct record){RECORD_FACT, .fact = {fact_name(key), .number = number}});
}

void capture_write_text(struct capture_writer *writer, enum fact_key key, const char *text)
{
	capture_write(writer,
		      &(struct record){RECORD_FACT, .fact = {fact_name(key), .text = text}});
}

void put_method_line(struct buffer *lines, struct method_line place)
{
	put_uleb(lines, place.method);
	put_uleb(lines, place.line);
}

void capture_write_listing(struct capture_writer *writer, object_id object,
			   const struct code_listing *listing)
{
	AUTO(buffer) struct buffer lines = {0}, targets = {0};
	vector_each(line, &listing->lines) {
		put_uleb(&lines, line->offset);
		put_method_line(&lines, line->place);
	}
	vector_each(call, &listing->calls) {
		put_uleb(&targets, call->offset);
		put_cstr(&targets, call->target);
	}
	struct code_record record = {object,
				     listing->start,
				     buffer_bytes(&listing->code),
				     buffer_bytes(&lines),
				     buffer_bytes(&targets),
				     NATIVE_ISA};
	if (record.code.size + lines.count + targets.count < CAPTURE_RECORD_LIMIT / 2)
		capture_write(writer, &(struct record){RECORD_CODE, .code = record});
}

stack_id capture_add_stack(struct capture_writer *writer, struct stack_ids *ids, uint64_t key,
			   struct stack stack)
{
	if (ids->most_remembered && ids->by_key.count >= ids->most_remembered)
		map_clear(&ids->by_key);
	map_put(&ids->by_key, key, ++ids->count);
	capture_write(writer, &(struct record){RECORD_STACK, .stack = stack});
	return ids->count;
}

stack_id capture_intern_stack(struct capture_writer *writer, struct stack_ids *ids,
			      struct stack stack)
{
	uint64_t link = pack_pair(stack.callers, stack.frame);
	return map_get(&ids->by_key, link) ?: capture_add_stack(writer, ids, link, stack);
}
