#include "symbols/imports.h"

#include "symbols/disassemble.h"

enum {
	USUAL_STUB_SIZE = 16
};

static void load_relocations(struct imports *imports, const struct elf_file *file,
			     struct elf_section relocations)
{
	struct image_range got = elf_section_range(elf_section_named(file, ".got"));
	struct image_range got_plt = elf_section_range(elf_section_named(file, ".got.plt"));
	struct elf_section symbols = elf_section_at_index(file, relocations.header.sh_link);
	Elf_Data *data = elf_getdata(relocations.handle, NULL);
	GElf_Rela relocation;
	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		struct image_addr slot = {relocation.r_offset};
		if (!image_range_has(got, slot) && !image_range_has(got_plt, slot))
			continue;
		struct import *import = ARENA_NEW(&imports->arena, struct import, 1);
		GElf_Sym symbol;
		int index = (int)GELF_R_SYM(relocation.r_info);
		if (index && gelf_getsym(elf_getdata(symbols.handle, NULL), index, &symbol))
			import->symbol =
				elf_strptr(file->elf, symbols.header.sh_link, symbol.st_name);
		import->local.v = relocation.r_addend;
		map_put_pointer(&imports->by_slot, slot.v, import);
	}
}

static void load_stubs(struct imports *imports, struct elf_section section)
{
	struct bytes code = elf_section_bytes(section);
	struct image_addr start = {section.header.sh_addr};
	/* Stubs that never bind lazily may be packed: a six-byte jump and two of padding. */
	bool is_packed = code.size >= 8 && bytes_start_with(code, BYTES_LITERAL("\xff\x25")) &&
			 bytes_equal(bytes_of(code.data + 6, 2), BYTES_LITERAL("\x66\x90"));
	size_t stub_size = is_packed ? 8 : USUAL_STUB_SIZE;
	for (size_t first = 0; first < code.size; first += stub_size) {
		size_t end = MIN(first + stub_size, code.size);
		struct stub stub = {{{start.v + first}, {start.v + end}}};
		for (size_t offset = first; offset < end && !stub.import;) {
			struct instruction instruction =
				instruction_at(&(struct code_range){start, code}, offset);
			if (instruction.target_kind == TARGET_SLOT)
				stub.import = imports_of_slot(imports, instruction.target);
			offset += instruction.size;
		}
		vector_push(&imports->stubs, stub);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct stub *a = left, *b = right;
	return COMPARE(a->range.start.v, b->range.start.v);
}

void imports_load(struct imports *imports, struct elf_file *file)
{
	if (file->machine != EM_X86_64)
		return;
	load_relocations(imports, file, elf_section_named(file, ".rela.plt"));
	load_relocations(imports, file, elf_section_named(file, ".rela.dyn"));
	struct elf_section sections[PLT_SECTION_COUNT];
	elf_plt_sections(file, sections);
	array_each(section, sections)
		load_stubs(imports, *section);
	vector_sort(&imports->stubs, by_start);
}

void imports_deinit(struct imports *imports)
{
	arena_deinit(&imports->arena);
	map_deinit(&imports->by_slot);
	vector_free(&imports->stubs);
}

const struct import *imports_of_slot(const struct imports *imports, struct image_addr slot)
{
	return map_get_pointer(&imports->by_slot, slot.v);
}

const struct stub *imports_stub_at(const struct imports *imports, struct image_addr address)
{
	const struct stub *stub = vector_floor(&imports->stubs, range.start.v, address.v);
	return stub && image_range_has(stub->range, address) ? stub : NULL;
}
