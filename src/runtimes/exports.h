/* The symbols of a runtime's file, by name. */
#pragma once

#include "binary/symbol_table.h"

/* Adds the functions and variables of SHT_DYNSYM or SHT_SYMTAB whose names start in one of these
 * ways. */
#define exports_add(exports, file, type, ...) \
	exports_add_by_prefixes(exports, file, type, (const char *const[]){__VA_ARGS__, NULL})
void exports_add_by_prefixes(struct symbol_table *exports, const struct elf_file *file,
			     uint32_t type, const char *const *prefixes);
/* NULL if there is none. */
const struct symbol *exports_find(const struct symbol_table *exports, const char *name);
/* Reads the value that a variable starts with. */
bool exports_read(const struct symbol_table *exports, const struct elf_file *file, const char *name,
		  void *out, size_t size);
/* Whether a file whose name starts with `name`, after any "lib", exports `symbol`. */
bool file_exports(const char *path, int fd, const char *name, const char *symbol);
