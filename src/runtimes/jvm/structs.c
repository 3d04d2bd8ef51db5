#include "runtimes/jvm/structs.h"

#include "base/cursor.h"
#include "base/text.h"

enum {
	MOST_ENTRIES = 4096,
	LARGEST_ENTRY = 256
};

uint64_t vm_symbol(const struct vm_symbols *symbols, const char *name)
{
	const struct symbol *symbol = exports_find(&symbols->exports, name);
	return symbol ? symbol->range.start.v + symbols->bias : 0;
}

struct table_reader {
	struct remote *memory;
	const struct vm_symbols *symbols;
	struct buffer entries, text;
	uint64_t stride;
};

static void table_reader_deinit(struct table_reader *reader)
{
	buffer_deinit(&reader->entries);
	buffer_deinit(&reader->text);
}

static uint64_t exported(const struct table_reader *reader, const char *name)
{
	return remote_word(reader->memory, vm_symbol(reader->symbols, name));
}

static void open_table(struct table_reader *reader, const char *table, const char *stride)
{
	reader->stride = MIN(exported(reader, stride), (uint64_t)LARGEST_ENTRY);
	remote_read_some(reader->memory, exported(reader, table), MOST_ENTRIES * reader->stride,
			 &reader->entries);
}

/* 0 past the end. */
static uint64_t cell(const struct table_reader *reader, size_t row, uint64_t column)
{
	struct cursor cursor =
		cursor_at(buffer_bytes(&reader->entries), row * reader->stride + column);
	return take_u64(&cursor);
}

static const char *text_cell(struct table_reader *reader, size_t row, uint64_t column)
{
	return remote_text(reader->memory, cell(reader, row, column), &reader->text);
}

static void read_types(struct vm_structs *structs, struct table_reader *reader)
{
	open_table(reader, "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride");
	uint64_t name = exported(reader, "gHotSpotVMTypeEntryTypeNameOffset");
	uint64_t size = exported(reader, "gHotSpotVMTypeEntrySizeOffset");
	for (size_t row = 0; cell(reader, row, name); row++) {
		bool added;
		interner_add(&structs->type_names, bytes_of_text(text_cell(reader, row, name)),
			     &added);
		if (added)
			vector_push(&structs->type_sizes, cell(reader, row, size));
	}
}

/* Pointers are not in the table of types, and of a struct only the first word can be read. */
static uint8_t size_of_field(const struct vm_structs *structs, const char *type)
{
	type += text_starts_with(type, "volatile ") ? strlen("volatile ") : 0;
	return MIN(vm_structs_type_size(structs, type) ?: sizeof(uint64_t), sizeof(uint64_t));
}

static void read_fields(struct vm_structs *structs, struct table_reader *reader)
{
	open_table(reader, "gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride");
	uint64_t owner = exported(reader, "gHotSpotVMStructEntryTypeNameOffset");
	uint64_t name = exported(reader, "gHotSpotVMStructEntryFieldNameOffset");
	uint64_t type = exported(reader, "gHotSpotVMStructEntryTypeStringOffset");
	uint64_t offset = exported(reader, "gHotSpotVMStructEntryOffsetOffset");
	uint64_t address = exported(reader, "gHotSpotVMStructEntryAddressOffset");
	AUTO(buffer) struct buffer key = {0};
	for (size_t row = 0; cell(reader, row, owner); row++) {
		bool added;
		key.count = 0;
		put_format(&key, "%s::", text_cell(reader, row, owner));
		put_text(&key, text_cell(reader, row, name));
		interner_add(&structs->field_names, buffer_bytes(&key), &added);
		if (added)
			vector_push(&structs->fields,
				    (struct vm_field){
					    cell(reader, row, address) ?: cell(reader, row, offset),
					    size_of_field(structs, text_cell(reader, row, type))});
	}
}

void vm_structs_read(struct vm_structs *structs, struct remote *memory,
		     const struct vm_symbols *symbols)
{
	AUTO(table_reader) struct table_reader reader = {memory, symbols};
	read_types(structs, &reader);
	read_fields(structs, &reader);
}

void vm_structs_deinit(struct vm_structs *structs)
{
	interner_deinit(&structs->type_names);
	interner_deinit(&structs->field_names);
	vector_free(&structs->type_sizes);
	vector_free(&structs->fields);
}

struct vm_field vm_structs_field(const struct vm_structs *structs, const char *names)
{
	for (size_t length; (length = strcspn(names, " "));
	     names += length + (names[length] != 0)) {
		uint32_t id = interner_find(&structs->field_names, bytes_of(names, length));
		if (id)
			return structs->fields.items[id - 1];
	}
	return (struct vm_field){0};
}

uint64_t vm_structs_type_size(const struct vm_structs *structs, const char *name)
{
	uint32_t id = interner_find(&structs->type_names, bytes_of_text(name));
	return id ? structs->type_sizes.items[id - 1] : 0;
}
