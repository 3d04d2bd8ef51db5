/*
 * The assemblies that the arguments name, and the PDBs beside them, go with seeded damage through
 * all that reads them. A crash or a hang is a failure. The copies are made in the current folder.
 */
#include "support/unit.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "binary/dotnet/metadata.h"
#include "model/il_map.h"
#include "symbols/module.h"
#include "unwind/pe_table.h"

enum {
	MUTATIONS = 1500,
	LOOKS = 24,
	SECONDS_UNTIL_HUNG = 30,
};

/* Headers and directories are small, so they get a share of their own. */
static void write_copy(const char *path, struct bytes original, size_t damage, uint64_t *seed)
{
	AUTO(buffer) struct buffer copy = {0};
	put_bytes(&copy, original);
	const uint8_t *root = copy.count ? memmem(copy.items, copy.count, "BSJB", 4) : NULL;
	size_t starts[] = {0, root ? root - copy.items : 0, random_below(seed, copy.count + 1)};
	size_t start = starts[random_below(seed, ARRAY_SIZE(starts))],
	       span = 256U << random_below(seed, 12);
	for (size_t i = 0; i < damage && start < copy.count; i++)
		copy.items[start + random_below(seed, MIN(span, copy.count - start))] =
			random_below(seed, 256);
	copy.count =
		damage && !random_below(seed, 16) ? random_below(seed, copy.count + 1) : copy.count;
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	require(write(fd, copy.items, copy.count) == (ssize_t)copy.count);
}

static bool look(struct module *module, struct image_addr address)
{
	AUTO(arena) struct arena arena = {0};
	struct named_frame frame;
	struct code_range code;
	struct source_text source;
	module_locate(module, address, &arena, &frame);
	require(frame.depth == 1 && frame.locations->function.name);
	module_take_code(module, address, UINT32_MAX, &arena, &code);
	if (frame.locations->file)
		module_read_source(module, frame.locations->file, &arena, &source);
	return frame.locations->function.symbol;
}

/* Returns how many looks found a method. */
static size_t read_assembly(const char *path, uint64_t size, uint64_t *seed)
{
	const struct symbol_search search = {.offline = true};
	AUTO_CLOSE int fd = open_or_fail(path);
	AUTO(pe_table) struct pe_table table = {0};
	pe_file_open(&table.file, fd);
	struct code_object object = {1, OBJECT_ASSEMBLY, path, .build_id = table.file.build_id};
	struct module *assembly = module_open(&object, -1, &search, (struct saved_code){0});
	size_t named = 0;
	for (size_t i = 0; i < LOOKS; i++) {
		struct image_addr address = {0};
		pe_address_of(&table.file, random_below(seed, size), &address);
		pe_table_rule(&table, address, i % 2);
		named += look(assembly, address);

		struct il_run run = {0, (int32_t)random_below(seed, 64) + IL_EPILOGUE};
		struct code_object code = {
			2,
			OBJECT_JIT_OF_IL,
			path,
			"A::b",
			.token = token_of(MD_METHOD_DEF, 1 + random_below(seed, 1 + i * i)),
			.il_map = bytes_of(&run, sizeof(run))};
		struct module *compilation = module_open_compilation(&code, assembly, &search);
		named += look(compilation, address);
		module_close(compilation);
	}
	module_close(assembly);
	return named;
}

int main(int count, char **arguments)
{
	uint64_t seed = 1;
	for (char **path = arguments + 1; path < arguments + count; path++) {
		AUTO(buffer) struct buffer assembly = {0}, pdb = {0};
		AUTO_FREE char *pdb_path =
			must_format("%.*spdb", (int)(strlen(*path) - strlen("dll")), *path);
		AUTO_CLOSE int fd = open_or_fail(*path), pdb_fd = open(pdb_path, O_RDONLY);
		require(file_read_all(fd, SIZE_MAX, &assembly));
		file_read_all(pdb_fd, SIZE_MAX, &pdb);
		for (size_t round = 0; round < MUTATIONS; round++) {
			alarm(SECONDS_UNTIL_HUNG);
			size_t damage = round ? 1U << random_below(&seed, 9) : 0;
			bool is_of_pdb = pdb.count && round % 2;
			write_copy(path_base_name(*path), buffer_bytes(&assembly),
				   is_of_pdb ? 0 : damage, &seed);
			write_copy(path_base_name(pdb_path), buffer_bytes(&pdb),
				   is_of_pdb ? damage : 0, &seed);
			size_t named = read_assembly(path_base_name(*path), assembly.count, &seed);
			if (!round && named)
				printf("%s: %zu named\n", *path, named);
		}
	}
	return 0;
}
