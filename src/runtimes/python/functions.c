#include "runtimes/python/functions.h"

#include <limits.h>

#include "base/text.h"
#include "runtimes/unicode.h"

enum {
	LARGEST_EXCERPT = 4 << 20
};

/*
 * What an engine could not copy is long, or lies in a page of a file that is not yet mapped. The
 * first is read now if it still starts as it did, and the second never changes.
 */
static bool complete(struct remote *memory, struct excerpt excerpt, const uint8_t *copied,
		     struct buffer *whole)
{
	struct bytes start = bytes_of(copied, excerpt.copied);
	whole->count = 0;
	put_bytes(whole, start);
	return excerpt.copied == excerpt.size ||
	       (excerpt.size <= LARGEST_EXCERPT &&
		bytes_start_with(remote_read_some(memory, excerpt.address, excerpt.size, whole),
				 start) &&
		whole->count == excerpt.size);
}

static const char *text_of(struct python_functions *functions, struct excerpt excerpt,
			   const uint8_t *copied)
{
	AUTO(buffer) struct buffer units = {0}, text = {0};
	if (__builtin_popcount(excerpt.unit_size) == 1 &&
	    complete(&functions->runtime->memory, excerpt, copied, &units))
		put_code_units(&text, bytes_up_to(buffer_bytes(&units), PATH_MAX),
			       excerpt.unit_size);
	return *buffer_text(&text) ? arena_strdup(&functions->arena, buffer_text(&text))
				   : "[unknown]";
}

static bool is_of_standard_library(const struct python_layout *layout, const char *file)
{
	AUTO_FREE char *folder =
		must_format("/python3.%u%s/", layout->minor, layout->has_gil ? "" : "t");
	const char *found = strstr(file, folder);
	return text_starts_with(file, "<frozen ") || (found && !strstr(found, "-packages/"));
}

static void read_lines(struct python_functions *functions, const struct code_description *code,
		       struct python_function *function)
{
	AUTO(buffer) struct buffer table = {0};
	AUTO_VECTOR python_line_list lines = {0};
	if (complete(&functions->runtime->memory, code->lines, code->line_bytes, &table))
		python_lines_decode(functions->layout->minor, buffer_bytes(&table),
				    code->first_line, &lines);
	function->lines =
		(python_line_list){arena_copy_items(&functions->arena, &lines), lines.count};
}

static struct python_function *describe(struct python_functions *functions,
					const struct code_description *code)
{
	struct python_function *function = ARENA_NEW(&functions->arena, struct python_function, 1);
	function->name = text_of(functions, code->name, code->name_bytes);
	function->file = text_of(functions, code->file, code->file_bytes);
	/* Such a frame lies between a class's caller and its __init__, to check what that returns.
	 */
	if (text_equal(function->name, "__init__") && text_equal(function->file, "__init__"))
		return function;
	function->is_standard = is_of_standard_library(functions->layout, function->file);
	read_lines(functions, code, function);
	const struct runtime_host *host = &functions->runtime->host;
	function->object = host->add_code(
		host->context,
		&(struct code_object){.kind = OBJECT_INTERPRETED,
				      .path = function->file,
				      .function = function->name,
				      .tier = TIER_INTERPRETED,
				      .flags = function->is_standard ? OBJECT_IS_SYSTEM : 0,
				      .source_file = function->file,
				      .line = code->first_line});
	return function;
}

const struct python_function *python_functions_find(struct python_functions *functions,
						    uint64_t identity)
{
	struct python_function *function = map_get_pointer(&functions->by_identity, identity);
	if (function)
		return function;
	const struct runtime_host *host = &functions->runtime->host;
	AUTO_FREE struct code_description *code = host->take_description(host->context, identity);
	if (code)
		map_put_pointer(&functions->by_identity, identity,
				function = describe(functions, code));
	return function;
}

struct frame python_frame_at(const struct python_functions *functions,
			     const struct python_function *function, uint64_t offset)
{
	/* One that has not begun is before its first instruction. */
	const struct python_line *place = (int64_t)offset < 0 && function->lines.count
						  ? function->lines.items
						  : vector_floor(&function->lines, offset, offset);
	return runtime_frame_of_line(
		functions->runtime,
		(struct method_line){function->object, place ? place->line : 0});
}

void python_functions_deinit(struct python_functions *functions)
{
	map_deinit(&functions->by_identity);
	arena_deinit(&functions->arena);
}
