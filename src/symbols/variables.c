#include "symbols/variables.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "symbols/demangle.h"

enum {
	/* pthread_rwlock_t. What is no larger is taken to be the lock itself. */
	LARGEST_LOCK = 56,
	DEEPEST_NESTING = 16,
};

bool is_in_data(const struct variables *variables, struct image_addr address)
{
	const struct elf_file *file =
		variables->binary->elf ? variables->binary : variables->debug_file;
	vector_each(segment, &file->segments)
		if (segment->p_type == PT_LOAD && address.v - segment->p_vaddr < segment->p_memsz)
			return (segment->p_flags & (PF_W | PF_X)) == PF_W;
	return false;
}

static void load_symbols(struct variables *variables)
{
	symbol_table_add_variables(&variables->symbols, variables->binary, SHT_DYNSYM);
	symbol_table_add_variables(&variables->symbols, variables->binary, SHT_SYMTAB);
	symbol_table_add_variables(&variables->symbols, variables->debug_file, SHT_SYMTAB);
	symbol_table_finish(&variables->symbols);
	variables->has_symbols = true;
}

/* 0 unless it has a fixed one. */
static uint64_t address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *operations;
	size_t count;
	Dwarf_Addr address = 0;
	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &operations,
			      &count) ||
	    count != 1)
		return 0;
	if (operations->atom == DW_OP_addrx &&
	    !dwarf_getlocation_attr(&location, operations, &indexed))
		dwarf_formaddr(&indexed, &address);
	return operations->atom == DW_OP_addr ? operations->number : address;
}

/* `latest` keeps the walk moving forward in a damaged file. */
static void index_scope(struct variables *variables, Dwarf_Die *scope, int nesting, void **latest)
{
	Dwarf_Die entry;
	for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		if ((uintptr_t)entry.addr <= (uintptr_t)*latest)
			continue;
		*latest = entry.addr;
		uint64_t address = dwarf_tag(&entry) == DW_TAG_variable ? address_of(&entry) : 0;
		if (address) {
			vector_push(&variables->entries, entry);
			map_put(&variables->entry_by_address, address, variables->entries.count);
		} else if (dwarf_tag(&entry) == DW_TAG_namespace && nesting < DEEPEST_NESTING) {
			index_scope(variables, &entry, nesting + 1, latest);
		}
	}
}

static void load_entries(struct variables *variables)
{
	Dwarf_Die entry;
	for (Dwarf_CU *unit = NULL;
	     variables->dwarf &&
	     !dwarf_get_units(variables->dwarf, unit, &unit, NULL, NULL, &entry, NULL);)
		if (entry.addr)
			index_scope(variables, &entry, 0, &(void *){NULL});
	variables->has_entries = true;
}

/* Moves `entry` to its type, without typedefs and qualifiers. Returns its size, or 0. */
static uint64_t move_to_type(Dwarf_Die *entry)
{
	Dwarf_Word size;
	return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &(Dwarf_Attribute){0}),
				 entry) &&
			       !dwarf_peel_type(entry, entry) && !dwarf_aggregate_size(entry, &size)
		       ? size
		       : 0;
}

/* Both move `type` and `offset` into the part that holds the offset, and return its size, or 0. */
static uint64_t enter_element(Dwarf_Die *type, uint64_t *offset, struct buffer *name)
{
	uint64_t size = move_to_type(type);
	if (size) {
		put_format(name, "[%" PRIu64 "]", *offset / size);
		*offset %= size;
	}
	return size;
}

/* A name with an underscore in front is a library's own business. */
static uint64_t enter_member(Dwarf_Die *type, uint64_t *offset, struct buffer *name)
{
	Dwarf_Die member;
	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		Dwarf_Attribute place;
		if (!dwarf_attr(&member, DW_AT_data_member_location, &place))
			continue;
		Dwarf_Die inner = member;
		uint64_t size = move_to_type(&inner), start = dwarf_number(&place);
		if (*offset - start >= size)
			continue;
		const char *own = dwarf_diename(&member);
		if (own && *own == '_' && dwarf_tag(&inner) != DW_TAG_array_type)
			return 0;
		if (own && *own != '_')
			put_format(name, ".%s", own);
		*type = inner;
		*offset -= start;
		return size;
	}
	return 0;
}

static bool put_member_path(struct variables *variables, struct image_addr start, uint64_t offset,
			    struct buffer *name)
{
	if (!variables->has_entries)
		load_entries(variables);
	uint64_t number = map_get(&variables->entry_by_address, start.v);
	if (!number)
		return false;
	Dwarf_Die type = variables->entries.items[number - 1];
	uint64_t size = move_to_type(&type);
	for (int nesting = 0; size > LARGEST_LOCK && nesting < DEEPEST_NESTING; nesting++)
		size = dwarf_tag(&type) == DW_TAG_array_type ? enter_element(&type, &offset, name)
							     : enter_member(&type, &offset, name);
	return true;
}

struct function_description variables_describe(struct variables *variables,
					       struct image_addr address, struct arena *arena)
{
	if (!variables->has_symbols)
		load_symbols(variables);
	const struct symbol *symbol = symbol_table_find(&variables->symbols, address);
	if (!symbol)
		return (struct function_description){"[unknown variable]"};
	struct image_range range = symbol->range;
	/* GCC adds a dot and a number to the name of a function's own static variable. */
	char *plain = arena_strdup(arena, symbol_without_suffixes(arena, symbol->name));
	char *dot = strrchr(plain, '.');
	if (dot && dot > plain && !dot[1 + strspn(dot + 1, "0123456789")])
		*dot = 0;
	AUTO(buffer) struct buffer name = {0};
	put_text(&name, demangle(arena, plain) ?: plain);
	uint64_t offset = (address.v - range.start.v) & ~UINT64_C(7);
	if (range.end.v - range.start.v > LARGEST_LOCK &&
	    !put_member_path(variables, range.start, address.v - range.start.v, &name) && offset)
		put_format(&name, "+0x%" PRIx64, offset);
	return (struct function_description){
		arena_strdup(arena, buffer_text(&name)),
		arena_format(arena, "%s@0x%" PRIx64, plain, range.start.v)};
}

void variables_deinit(struct variables *variables)
{
	symbol_table_deinit(&variables->symbols);
	vector_free(&variables->entries);
	map_deinit(&variables->entry_by_address);
}
