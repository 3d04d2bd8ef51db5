#include "runtimes/dotnet/library.h"

#include "base/text.h"
#include "binary/elf_file.h"

enum {
	SMALLEST_RUNTIME = 4 << 20
};

/* A single-file program has the runtime linked into its executable. */
bool dotnet_recognises(const char *path, int fd)
{
	const char *name = path_base_name(path);
	if (strstr(name, ".so") || text_ends_with(name, ".dll") ||
	    file_stamp(fd).size < SMALLEST_RUNTIME)
		return text_equal(name, "libcoreclr.so");
	AUTO(elf_file) struct elf_file file = {0};
	error_free(elf_file_open(&file, fd));
	struct bytes names = file.elf ? elf_section_bytes(elf_section_named(&file, ".dynstr"))
				      : (struct bytes){0};
	return names.size && memmem(names.data, names.size, "\0g_dacTable", sizeof("\0g_dacTable"));
}

const char *dotnet_version(const struct runtime *runtime, struct arena *arena)
{
	struct bytes mark = BYTES_LITERAL("@(#)Version ");
	array_each(section, ((const char *[]){".data", ".rodata"})) {
		struct bytes data =
			elf_section_bytes(elf_section_named(runtime->library, *section));
		const uint8_t *found =
			data.size ? memmem(data.data, data.size, mark.data, mark.size) : NULL;
		struct cursor rest =
			cursor_at(data, found ? found - data.data + mark.size : data.size);
		unsigned long major = strtoul(take_cstr(&rest), NULL, 10);
		if (major)
			return arena_format(arena, "%lu", major);
	}
	return NULL;
}
