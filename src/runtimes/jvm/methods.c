#include "runtimes/jvm/methods.h"

#include "runtimes/unicode.h"

enum {
	HAS_LINES = 1,
	LONG_ENTRY = 0xff,
	LARGEST_LINE_TABLE = 256 << 10,
};

static int32_t take_packed_signed(const struct layout *layout, struct cursor *cursor)
{
	uint32_t value = take_packed(layout, cursor);
	return (int32_t)(value >> 1 ^ -(value & 1));
}

static int by_offset(const void *left, const void *right)
{
	const struct bytecode_line *a = left, *b = right;
	return COMPARE(a->offset, b->offset) ?: COMPARE(a->line, b->line);
}

/* The table follows the bytecode, as differences. Returns the first line of the source. */
static uint32_t read_lines(struct vm *vm, struct method *method, struct bytes body)
{
	const struct layout *layout = &vm->layout;
	uint64_t start = method->code_start + method->code_size;
	uint64_t end = method->body + field_in(body, layout->body_words) * sizeof(uint64_t);
	if (!(field_in(body, layout->body_flags) & HAS_LINES))
		return 0;
	AUTO(buffer) struct buffer table = {0};
	struct cursor cursor = cursor_over(remote_read_some(
		vm->metadata, start, MIN(end - start, (uint64_t)LARGEST_LINE_TABLE), &table));
	AUTO_VECTOR VECTOR(struct bytecode_line) lines = {0};
	struct bytecode_line last = {0};
	uint32_t first = 0;
	for (uint8_t entry; (entry = take_u8(&cursor));) {
		last.offset +=
			entry == LONG_ENTRY ? take_packed_signed(layout, &cursor) : entry >> 3;
		last.line += entry == LONG_ENTRY ? take_packed_signed(layout, &cursor) : entry & 7;
		vector_push(&lines, last);
		first = MIN(first ?: last.line, last.line);
	}
	vector_sort(&lines, by_offset);
	method->lines.items = arena_copy_items(&vm->arena, &lines);
	method->lines.count = lines.count;
	return first;
}

static struct method *describe(struct vm *vm, struct method found, struct bytes body)
{
	const struct layout *layout = &vm->layout;
	uint64_t pool = field_in(body, layout->body_pool);
	AUTO(buffer) struct buffer symbol = {0}, name = {0};
	put_format(&name, "%s.", found.class->name);
	put_modified_utf8(&name,
			  vm_read_constant(vm, pool, field_in(body, layout->body_name), &symbol));
	found.name = arena_strdup(&vm->arena, buffer_text(&name));
	if (!symbol.count ||
	    !bytes_start_with(
		    vm_read_constant(vm, pool, field_in(body, layout->body_signature), &symbol),
		    BYTES_LITERAL("(")))
		return NULL;
	put_modified_utf8(&name, buffer_bytes(&symbol));
	found.code_start = found.body + layout->body_size;
	found.code_size = field_in(body, layout->body_code_size);
	found.stack_size = field_in(body, layout->body_stack_words) * sizeof(uint64_t);
	uint32_t first_line = read_lines(vm, &found, body);
	if (vm->memory->has_ended)
		return NULL;
	const struct runtime_host *host = &vm->runtime->host;
	found.object = host->add_code(
		host->context,
		&(struct code_object){
			.kind = OBJECT_INTERPRETED,
			.path = found.class->module,
			.function = found.name,
			.tier = TIER_INTERPRETED,
			.flags = found.class->is_system ? OBJECT_IS_SYSTEM : 0,
			.symbol = buffer_text(&name),
			.source_file = found.class->source_file,
			.line = first_line,
			.line_table = bytes_of(found.lines.items,
					       found.lines.count * sizeof(*found.lines.items))});
	return arena_copy(&vm->arena, &found, sizeof(found));
}

/* A redefined class has new constants, while methods that still run keep the old ones. */
static const struct java_class *class_of_pool(struct methods *methods, uint64_t pool)
{
	struct vm *vm = methods->classes->heap->vm;
	uint64_t class = field_at(vm->metadata, pool, vm->layout.pool_class);
	uint64_t current = field_at(vm->metadata, class, vm->layout.class_pool);
	return current && (current == pool ||
			   field_at(vm->metadata, current, vm->layout.pool_class) == class)
		       ? classes_find(methods->classes, class)
		       : NULL;
}

static struct method *read_method(struct methods *methods, uint64_t address, struct method *known)
{
	struct vm *vm = methods->classes->heap->vm;
	const struct layout *layout = &vm->layout;
	AUTO(buffer) struct buffer bytes = {0};
	struct method found = {.body = field_at(vm->metadata, address, layout->method_body)};
	struct bytes body = remote_read_some(vm->metadata, found.body, layout->body_size, &bytes);
	found.class = class_of_pool(methods, field_in(body, layout->body_pool));
	found.fingerprint = hash_integer(field_in(body, layout->body_pool)) +
			    pack_pair(field_in(body, layout->body_name),
				      field_in(body, layout->body_code_size));
	if (!found.class)
		return NULL;
	if (known && known->class == found.class && known->body == found.body &&
	    known->fingerprint == found.fingerprint)
		return known;
	found.sure_from = known			   ? vm->classes_stable_since
			  : found.class->is_system ? 0
						   : vm->unloading_noticed_at;
	return describe(vm, found, body);
}

const struct method *methods_find(struct methods *methods, uint64_t address)
{
	struct vm *vm = methods->classes->heap->vm;
	struct method *method = map_get_pointer(&methods->by_address, address);
	if (!method || method->checked_at < vm->classes_stable_since) {
		struct method *current = read_method(methods, address, method);
		/* Nothing has taken the place of one that is gone, so the sample came before. */
		if (!current)
			return method;
		method = current;
		method->checked_at = vm->sample_time;
		map_put_pointer(&methods->by_address, address, method);
	}

	return vm->sample_time >= method->sure_from ? method : NULL;
}

struct method_line method_line_at(const struct method *method, uint32_t bytecode_offset)
{
	const struct bytecode_line *entry = vector_floor(&method->lines, offset, bytecode_offset);
	return (struct method_line){method->object, entry ? entry->line : 0};
}

void methods_deinit(struct methods *methods)
{
	map_deinit(&methods->by_address);
}
