#include "collector/agents/jit_list.h"

#include "base/clock.h"
#include "collector/mapped_file.h"
#include "runtimes/listed/listed.h"

enum {
	MAGIC = 0x4a695444,
	CODE_LOAD = 0,
	CODE_LINES = 2,
};

#define PUT_WORDS(buffer, ...)                                      \
	put_bytes(buffer, bytes_of((const uint64_t[]){__VA_ARGS__}, \
				   sizeof((const uint64_t[]){__VA_ARGS__})))

static bool open_file(struct jit_list *list, const struct guest *guest)
{
	const uint64_t header[] = {pack_pair(1, MAGIC), sizeof(uint64_t[5]), 0, 0, 0};
	int fd = mapped_file_of_bytes(bytes_of(header, sizeof(header)));
	if (fd >= 0)
		list->file = objects_add(
			&guest->house->recorder->unwinder.objects,
			(struct code_object){.kind = OBJECT_UNREADABLE, .path = UNNAMED_JIT_MODULE},
			fd);
	return fd >= 0;
}

static bool append(const struct jit_list *list, uint32_t type, const struct buffer *body)
{
	AUTO(buffer) struct buffer record = {0};
	uint64_t now = clock_now();
	PUT_WORDS(&record, pack_pair(body->count + sizeof(uint64_t[2]), type), now);
	put_bytes(&record, buffer_bytes(body));
	return write(list->file->fd, record.items, record.count) == (ssize_t)record.count;
}

/* The API gives the end of each line's code, and a jitdump its start. */
static void put_lines(struct buffer *body, uint64_t address, struct cursor lines, struct bytes file)
{
	PUT_WORDS(body, address, lines.bytes.size / sizeof(struct agent_method_line));
	for (uint32_t start = 0; cursor_left(&lines);) {
		uint32_t end = take_u32(&lines), line = take_u32(&lines);
		PUT_WORDS(body, address + start, line);
		put_bytes(body, file);
		put_u8(body, 0);
		start = end;
	}
}

struct told_method jit_list_add(struct jit_list *list, const struct guest *guest, uint32_t tid,
				struct bytes method)
{
	struct cursor fields = cursor_over(method);
	uint64_t address = take_u64(&fields);
	uint32_t size = take_u32(&fields), line_count = take_u32(&fields),
		 name_size = take_u32(&fields), file_size = take_u32(&fields);
	struct bytes name = take_bytes(&fields, name_size), file = take_bytes(&fields, file_size);
	struct cursor lines =
		cursor_over(take_bytes(&fields, line_count * sizeof(struct agent_method_line)));
	bool is_kept = !fields.failed && (list->file || open_file(list, guest));
	AUTO(buffer) struct buffer body = {0};
	if (is_kept && line_count && file_size) {
		put_lines(&body, address, lines, file);
		is_kept = append(list, CODE_LINES, &body);
	}
	body.count = 0;
	uint64_t index = list->method_count++;
	PUT_WORDS(&body, 0, address, address, size, index);
	put_bytes(&body, name);
	put_u8(&body, 0);
	put_bytes(&body, bytes_after(method, fields.offset));
	if (!is_kept || !append(list, CODE_LOAD, &body) ||
	    !managed_hear_of_list(&guest->house->recorder->managed, &jit_api_ops,
				  &(struct mapping_news){guest->pid, .tid = tid}, list->file))
		guest->house->losses[LOSS_OF_ANNOTATIONS]++;
	return (struct told_method){address, name};
}

frame_id jit_list_frame_at(const struct guest *guest, uint64_t address, bool is_exact,
			   const struct unwind_rule **rule)
{
	struct recorder *recorder = guest->house->recorder;
	const struct live_process *process = tasks_find_process(&recorder->tasks, guest->pid);
	struct runtime *listed = process ? process->listed_code : NULL;
	if (!listed)
		return 0;
	struct code_site site =
		listed->ops->locate(listed, &(struct snapshot){.time = clock_now()},
				    (struct run_addr){address}, is_exact, (struct run_addr){0});
	*rule = site.rule;
	struct mapped_object *method = house_object(guest->house, site.frame.object);
	return method ? stacks_intern_frame(&recorder->unwinder.stacks, method, site.frame.address)
		      : 0;
}
