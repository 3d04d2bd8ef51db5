/* Takes an assembly, and the PDB beside it, through all that reads them. */
#pragma once

#include "base/file.h"
#include "binary/dotnet/metadata.h"
#include "model/il_map.h"
#include "symbols/module.h"
#include "unwind/pe_table.h"

static bool finds_method(struct module *module, struct image_addr address)
{
	AUTO(arena) struct arena arena = {0};
	struct named_frame frame;
	struct code_range code;
	struct source_text source;
	module_locate(module, address, &arena, &frame);
	if (frame.depth != 1)
		abort();
	arena_copy(&arena, frame.locations->function.name, strlen(frame.locations->function.name));
	module_take_code(module, address, UINT32_MAX, &arena, &code);
	if (frame.locations->file)
		module_read_source(module, frame.locations->file, &arena, &source);
	return frame.locations->function.symbol;
}

/* `seed` picks the places to look at. Returns how many looks found a method. */
static size_t read_assembly(const char *path, uint64_t seed)
{
	enum {
		LOOKS = 24
	};
	const struct symbol_search search = {.offline = true};
	AUTO_CLOSE int fd = file_open_regular(path);
	AUTO(pe_table) struct pe_table table = {0};
	AUTO(arena) struct arena names = {0};
	AUTO_VECTOR pe_export_list exports = {0};
	if (pe_file_open(&table.file, fd))
		pe_list_exports(&table.file, &exports);
	vector_each(export, &exports)
		arena_strdup(&names, export->name);
	struct code_object object = {1, OBJECT_ASSEMBLY, path, .build_id = table.file.build_id};
	struct module *assembly = module_open(&object, -1, &search, (struct saved_code){0});
	size_t named = 0;
	for (size_t i = 0; i < LOOKS; i++) {
		seed = hash_integer(seed + i);
		struct image_addr address = {0};
		pe_address_of(&table.file, seed % (file_stamp(fd).size + 1), &address);
		pe_table_rule(&table, address, i % 2);
		named += finds_method(assembly, address);

		struct il_run run = {0, (int32_t)(seed >> 58) + IL_EPILOGUE};
		struct code_object code = {
			2,
			OBJECT_JIT_OF_IL,
			path,
			"A::b",
			.token = token_of(MD_METHOD_DEF, 1 + (seed >> 32) % (1 + i * i)),
			.il_map = bytes_of(&run, sizeof(run))};
		struct module *compilation = module_open_compilation(&code, assembly, &search);
		named += finds_method(compilation, address);
		module_close(compilation);
	}
	module_close(assembly);
	return named;
}
