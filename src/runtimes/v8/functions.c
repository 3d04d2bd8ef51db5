#include "runtimes/v8/functions.h"

enum {
	SCOPE_FLAGS = 8,
	SCOPE_LOCAL_COUNT = 24,
	SCOPE_REST = 32,
	MOST_LISTED_LOCALS = 74, /* the names of more are in a table of their own */
	/* Of a scope's flags. */
	HAS_CLASS_VARIABLE = 1 << 10,
	HAS_NAME = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
	FIRST_FUNCTION_ID = 1, /* in an identity: the script's own code */
};

static uint64_t script_of(struct v8_heap *heap, uint64_t shared)
{
	uint64_t script = v8_word(heap, shared, heap->layout.release.shared_script);
	return v8_type(heap, script) == heap->layout.types.debug_info
		       ? v8_word(heap, script, DEBUG_INFO_SCRIPT)
		       : script;
}

uint64_t function_identity(struct v8_heap *heap, uint64_t shared)
{
	return v8_type(heap, shared) == heap->layout.types.shared
		       ? v8_identity(v8_word(heap, script_of(heap, shared), SCRIPT_ID) >> 32,
				     v8_int(heap, shared, heap->layout.release.shared_id))
		       : 0;
}

/* A scope's parts follow one another, and each is there only if a flag says so. */
static const char *read_scope(struct v8_heap *heap, uint64_t scope, struct buffer *name,
			      int32_t *start)
{
	const uint64_t word = sizeof(uint64_t);
	bool has_early_position = heap->layout.release.has_early_scope_position;
	uint32_t flags = v8_word(heap, scope, SCOPE_FLAGS) >> (has_early_position ? 0 : 32);
	uint64_t locals = v8_word(heap, scope, SCOPE_LOCAL_COUNT) >> 32;
	uint64_t at = SCOPE_REST + word * (has_early_position ? 2 : 0) +
		      word * (locals + (locals > MOST_LISTED_LOCALS ? 1 : locals)) +
		      (flags & HAS_CLASS_VARIABLE ? word : 0);
	const char *text = flags & HAS_NAME ? v8_text(heap, v8_word(heap, scope, at), name) : "";
	at += flags & HAS_NAME ? 2 * word : 0;
	if (!*text && (flags & HAS_INFERRED_NAME))
		text = v8_text(heap, v8_word(heap, scope, at), name);
	at += flags & HAS_INFERRED_NAME ? word : 0;
	*start = smi_value(v8_word(heap, scope, has_early_position ? SCOPE_REST : at));
	return text;
}

static struct v8_function *describe(struct isolate *isolate, uint64_t identity, uint64_t shared)
{
	struct v8_heap *heap = isolate->heap;
	const struct v8_script *script = scripts_find(isolate, script_of(heap, shared));
	uint64_t scope = v8_word(heap, shared, heap->layout.release.shared_scope);
	if (!script || v8_type(heap, scope) != heap->layout.types.scope)
		return NULL;
	AUTO(buffer) struct buffer text = {0};
	int32_t start = 0;
	const char *name = (uint32_t)identity == FIRST_FUNCTION_ID
				   ? ""
				   : read_scope(heap, scope, &text, &start);
	remote_forget(&heap->cached);
	if (function_identity(heap, shared) != identity)
		return NULL;
	/* A CommonJS module is a function that starts where its script does. */
	name = *name ? name : start > 0 ? "(anonymous)" : "(top level)";
	struct v8_function *function = ARENA_NEW(&isolate->arena, struct v8_function, 1);
	*function = (struct v8_function){.name = arena_strdup(&isolate->arena, name),
					 script,
					 script_line_at(script, MAX(start, 0))};
	const struct runtime_host *host = &heap->runtime->host;
	function->object = host->add_code(
		host->context,
		&(struct code_object){.kind = OBJECT_INTERPRETED,
				      .path = script->path,
				      .function = function->name,
				      .tier = TIER_INTERPRETED,
				      .flags = script->is_of_node ? OBJECT_IS_SYSTEM : 0,
				      .source_file = script->path,
				      .line = function->line});
	return function;
}

struct v8_function *functions_find(struct isolate *isolate, uint64_t identity, uint64_t shared)
{
	struct v8_function *function = map_get_pointer(&isolate->function_by_identity, identity);
	if (!function && identity && function_identity(isolate->heap, shared) == identity &&
	    (function = describe(isolate, identity, shared)))
		map_put_pointer(&isolate->function_by_identity, identity, function);
	return function;
}

struct v8_function *functions_find_at(struct isolate *isolate, uint64_t shared)
{
	return functions_find(isolate, function_identity(isolate->heap, shared), shared);
}

bool function_has_bytecode(struct v8_heap *heap, uint64_t shared, uint64_t bytecode)
{
	uint64_t data = v8_word(heap, shared, SHARED_DATA);
	if (data != bytecode && v8_type(heap, data) == heap->layout.types.code)
		data = v8_word(heap, data, heap->layout.release.code_details);
	return v8_is_object(bytecode) && data == bytecode;
}

bool function_read_bytecode(struct isolate *isolate, struct v8_function *function, uint64_t shared,
			    uint64_t bytecode)
{
	struct v8_heap *heap = isolate->heap;
	if (bytecode == function->bytecode || heap->runtime->memory.has_ended)
		return v8_is_object(bytecode);
	if (v8_type(heap, bytecode) != heap->layout.types.bytecode)
		return false;
	AUTO_VECTOR position_list positions = {0};
	if (!function->positions.count && function_has_bytecode(heap, shared, bytecode) &&
	    positions_read(heap, v8_word(heap, bytecode, heap->layout.release.bytecode_positions),
			   &positions))
		function->positions = (position_list){arena_copy_items(&isolate->arena, &positions),
						      positions.count};
	function->bytecode = function->positions.count ? bytecode : 0;
	return true;
}

struct method_line function_line_at(const struct v8_function *function, int32_t character)
{
	return (struct method_line){function->object, script_line_at(function->script, character)};
}
