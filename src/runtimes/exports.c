#include "runtimes/exports.h"

#include "base/file.h"
#include "base/text.h"

void exports_add_by_prefixes(struct symbol_table *exports, const struct elf_file *file,
			     uint32_t type, const char *const *prefixes)
{
	AUTO(symbol_table) struct symbol_table all = {0};
	symbol_table_add_all(&all, file, type);
	vector_each(symbol, &all)
		for (const char *const *prefix = prefixes; *prefix; prefix++)
			if (text_starts_with(symbol->name, *prefix))
				vector_push(exports, *symbol);
}

const struct symbol *exports_find(const struct symbol_table *exports, const char *name)
{
	vector_each(symbol, exports)
		if (text_equal(symbol->name, name))
			return symbol;
	return NULL;
}

bool exports_read(const struct symbol_table *exports, const struct elf_file *file, const char *name,
		  void *out, size_t size)
{
	const struct symbol *symbol = exports_find(exports, name);
	if (!symbol)
		return false;
	/* The file has no bytes for one that starts as zeros. */
	if (!elf_read(file, symbol->range.start, out, size))
		memset(out, 0, size);
	return true;
}

bool file_exports(const char *path, int fd, const char *name, const char *symbol)
{
	const char *own = path_base_name(path);
	if (!text_starts_with(own + (text_starts_with(own, "lib") ? strlen("lib") : 0), name))
		return false;
	AUTO(elf_file) struct elf_file file = {0};
	AUTO(symbol_table) struct symbol_table exports = {0};
	struct error *error = elf_file_open(&file, fd);
	if (!error)
		exports_add(&exports, &file, SHT_DYNSYM, symbol);
	error_free(error);
	return exports.count;
}
