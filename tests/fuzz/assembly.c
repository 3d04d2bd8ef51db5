/* A PE file, or else a portable PDB for the assembly that is given. */
#include "harness.h"

#include "base/file.h"
#include "binary/dotnet/metadata.h"
#include "model/il_map.h"
#include "symbols/module.h"
#include "unwind/pe_table.h"

enum {
	LOOKS = 24
};

static void look(struct module *module, struct image_addr address)
{
	AUTO(arena) struct arena arena = {0};
	struct named_frame frame;
	struct code_range code;
	struct source_text source;
	module_locate(module, address, &arena, &frame);
	promise(frame.depth && frame.locations->function.name);
	touch_text(frame.locations->function.name);
	module_take_code(module, address, UINT32_MAX, &arena, &code);
	if (frame.locations->file)
		module_read_source(module, frame.locations->file, &arena, &source);
}

static void read_assembly(const char *path)
{
	const struct symbol_search search = {.offline = true};
	AUTO_CLOSE int fd = file_open_regular(path);
	AUTO(pe_table) struct pe_table table = {0};
	if (!pe_file_open(&table.file, fd))
		return;
	AUTO_VECTOR pe_export_list exports = {0};
	pe_list_exports(&table.file, &exports);
	vector_each(export, &exports)
		touch_text(export->name);
	struct code_object object = {1, OBJECT_ASSEMBLY, path, .build_id = table.file.build_id};
	struct module *assembly = module_open(&object, -1, &search, (struct saved_code){0});
	for (size_t i = 0; i < LOOKS; i++) {
		struct image_addr address = {0};
		pe_address_of(&table.file, file_stamp(fd).size * i / LOOKS, &address);
		pe_table_rule(&table, address, i % 2);
		look(assembly, address);

		struct il_run run = {0, (int32_t)i + IL_EPILOGUE};
		struct code_object code = {2,
					   OBJECT_JIT_OF_IL,
					   path,
					   "A::b",
					   .token = token_of(MD_METHOD_DEF, 1 + i),
					   .il_map = bytes_of(&run, sizeof(run))};
		struct module *compilation = module_open_compilation(&code, assembly, &search);
		look(compilation, address);
		module_close(compilation);
	}
	module_close(assembly);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool is_pdb = bytes_start_with(bytes_of(data, size), BYTES_LITERAL("BSJB"));
	write_file(is_pdb ? GIVEN("Plugin.pdb") : GIVEN("Input.dll"), bytes_of(data, size));
	AUTO_FREE char *path = realpath(is_pdb ? GIVEN("Plugin.dll") : GIVEN("Input.dll"), NULL);
	if (path)
		read_assembly(path);
	return 0;
}
