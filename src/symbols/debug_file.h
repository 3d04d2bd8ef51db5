/* Finds the binary and the separate debug file of a code object. Only a proven match is used. */
#pragma once

#include "binary/elf_file.h"
#include "model/records.h"
#include "symbols/search.h"

/* An ELF file with the descriptor that it reads from. Closed while `elf.elf` is NULL. */
struct owned_elf {
	struct elf_file elf;
	bool is_downloaded;
};

/* Takes over `fd`, also on failure. */
bool owned_elf_open(struct owned_elf *file, int fd);
void owned_elf_deinit(struct owned_elf *file);

bool elf_has_debug_info(const struct elf_file *file);

struct file_finder {
	const struct code_object *object;
	const struct symbol_search *search;
	struct arena *arena;
	const char *problem; /* why a file that was found is not used, or a download failed */
};

bool find_binary(struct file_finder *finder, struct owned_elf *found);
/* `binary` may be closed. A file with debug information wins over one with only symbols. */
bool find_debug_file(struct file_finder *finder, const struct elf_file *binary,
		     struct owned_elf *found);
/* The file that dwz moved the shared parts of `debug` to. Returns false if one is needed and
 * missing. */
bool find_supplement(struct file_finder *finder, const struct elf_file *debug,
		     struct owned_elf *found);
