#include "runtimes/jvm/heap.h"

#include "runtimes/unicode.h"

enum {
	MARK_SIZE = 8,
	COMPACT_CLASS_SHIFT = 42,
	/* Generational ZGC has one of these set, and the address just above it. */
	REMAPPING_BITS = 0xf000,
	DEEPEST_HIERARCHY = 32,
	LARGEST_FIELD_TABLE = 64 << 10,
	LONGEST_STRING = 8192,
};

void heap_init(struct heap *heap, struct vm *vm, const struct flags *flags)
{
	const struct layout *layout = &vm->layout;
	*heap = (struct heap){vm, .reference_size = sizeof(uint64_t), .class_at = MARK_SIZE,
			      .class_size = sizeof(uint64_t)};
	if (flags->UseZGC.is_on && (flags->ZGenerational.is_on || layout->java_version >= 24))
		heap->root_form.colour_bits = heap->field_form.colour_bits = REMAPPING_BITS;
	if (flags->UseCompressedOops.is_on) {
		heap->reference_size = sizeof(uint32_t);
		heap->field_form = (struct pointer_form){
			static_field(vm->memory, layout->object_base),
			.shift = static_field(vm->memory, layout->object_shift) % 32};
	}
	if (flags->UseCompressedClassPointers.is_on || !flags->UseCompressedClassPointers.address) {
		heap->class_size = sizeof(uint32_t);
		heap->class_form = (struct pointer_form){
			static_field(vm->memory, layout->class_base),
			.shift = static_field(vm->memory, layout->class_shift) % 32};
	}
	if (flags->UseCompactObjectHeaders.is_on) {
		heap->class_at = MARK_SIZE - heap->class_size;
		heap->class_bits_below = COMPACT_CLASS_SHIFT - 32;
	}
	heap->header_size = heap->class_at + heap->class_size;
}

void heap_deinit(struct heap *heap)
{
	heap_forget_fields(heap);
}

void heap_forget_fields(struct heap *heap)
{
	map_deinit(&heap->offset_by_field);
}

uint64_t heap_class_in_header(const struct heap *heap, uint64_t header_word)
{
	return pointer_address(&heap->class_form, header_word >> heap->class_bits_below);
}

uint64_t heap_class_of(struct heap *heap, uint64_t object)
{
	return heap_class_in_header(heap,
				    field_at(heap->vm->memory, object,
					     (struct vm_field){heap->class_at, heap->class_size}));
}

struct declared_field {
	uint32_t name, offset;
	bool is_injected; /* by the JVM, so its name is one of the JVM's own symbols */
};

static struct declared_field take_from_table(struct cursor *table)
{
	enum {
		ACCESS,
		NAME,
		OFFSET_LOW = 4,
		OFFSET_HIGH,
		SLOTS,
		TAG_SIZE = 2,
		INJECTED = 0x400
	};
	uint32_t slots[SLOTS];
	array_each(slot, slots)
		*slot = take_u16(table);
	return (struct declared_field){slots[NAME],
				       (slots[OFFSET_HIGH] << 16 | slots[OFFSET_LOW]) >> TAG_SIZE,
				       slots[ACCESS] & INJECTED};
}

static struct declared_field take_from_stream(const struct layout *layout, struct cursor *stream)
{
	enum {
		NAME,
		OFFSET = 2,
		FLAGS = 4,
		SLOTS,
		INJECTED = 2,
		FLAGS_WITH_VALUES = 1 | 4 | 16
	};
	uint32_t slots[SLOTS];
	array_each(slot, slots)
		*slot = take_packed(layout, stream);
	for (int values = __builtin_popcount(slots[FLAGS] & FLAGS_WITH_VALUES); values; values--)
		take_packed(layout, stream);
	return (struct declared_field){slots[NAME], slots[OFFSET], slots[FLAGS] & INJECTED};
}

static uint32_t declared_offset(struct vm *vm, uint64_t class, const char *name)
{
	const struct layout *layout = &vm->layout;
	bool is_stream = layout->class_field_stream.size;
	uint64_t array =
		field_at(vm->memory, class,
			 is_stream ? layout->class_field_stream : layout->class_field_table);
	uint64_t size = field_at(vm->memory, array, layout->array_length) * (is_stream ? 1 : 2);
	uint64_t pool = field_at(vm->memory, class, layout->class_pool);
	AUTO(buffer) struct buffer bytes = {0}, text = {0};
	struct cursor fields =
		cursor_over(remote_read_some(vm->memory, array + layout->array_bytes.at,
					     MIN(size, (uint64_t)LARGEST_FIELD_TABLE), &bytes));
	for (int counts = 0; is_stream && counts < 2; counts++)
		take_packed(layout, &fields);
	for (;;) {
		struct declared_field field =
			is_stream ? take_from_stream(layout, &fields) : take_from_table(&fields);
		if (fields.failed)
			return 0;
		struct bytes found =
			field.is_injected
				? vm_read_symbol(vm,
						 remote_word(vm->memory,
							     layout->own_symbols.at +
								     field.name * sizeof(uint64_t)),
						 &text)
				: vm_read_constant(vm, pool, field.name, &text);
		if (bytes_equal(found, bytes_of_text(name)))
			return field.offset;
	}
}

uint32_t heap_field_offset(struct heap *heap, uint64_t class, const char *name)
{
	uint64_t key = hash_integer(class) ^ (uintptr_t)name;
	uint64_t known = map_get(&heap->offset_by_field, key);
	if (known)
		return known - 1;
	uint32_t offset = 0;
	for (int depth = 0; class && !offset && depth < DEEPEST_HIERARCHY; depth++) {
		offset = declared_offset(heap->vm, class, name);
		class = field_at(heap->vm->memory, class, heap->vm->layout.class_super);
	}
	map_put(&heap->offset_by_field, key, (uint64_t)offset + 1);
	return offset;
}

static uint64_t read_field(struct heap *heap, uint64_t object, const char *name, size_t size)
{
	uint32_t offset = heap_field_offset(heap, heap_class_of(heap, object), name);
	return offset ? remote_number(heap->vm->memory, object + offset, size) : 0;
}

uint64_t heap_reference(struct heap *heap, uint64_t object, const char *name)
{
	return pointer_address(&heap->field_form,
			       read_field(heap, object, name, heap->reference_size));
}

uint64_t heap_root(struct heap *heap, uint64_t value, uint32_t first_version_with_handle)
{
	bool is_handle = heap->vm->layout.java_version >= first_version_with_handle;
	return pointer_address(&heap->root_form,
			       is_handle ? remote_word(heap->vm->memory, value) : value);
}

void heap_put_string(struct heap *heap, uint64_t string, struct buffer *out)
{
	struct vm *vm = heap->vm;
	uint64_t array = heap_reference(heap, string, "value");
	uint64_t length =
		field_at(vm->memory, array, (struct vm_field){heap->header_size, sizeof(uint32_t)});
	uint64_t start = heap->header_size + sizeof(uint32_t);
	start += vm->layout.java_version < 23 ? -start % MARK_SIZE : 0;
	bool has_chars = vm->layout.java_version == 8;
	AUTO(buffer) struct buffer units = {0};
	if (length <= LONGEST_STRING)
		put_code_units(
			out,
			remote_read_some(vm->memory, array + start, length << has_chars, &units),
			has_chars || read_field(heap, string, "coder", 1) ? 2 : 1);
}
