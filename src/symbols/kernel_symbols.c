#include "symbols/kernel_symbols.h"

#include <fcntl.h>

#include "base/file.h"

/* The file gives no sizes. This bounds the last function of the kernel and of each module. */
enum {
	LARGEST_FUNCTION = 64 << 10
};

void kernel_symbols_add(struct symbol_table *table, struct buffer *text)
{
	/* A line reads "ADDRESS TYPE NAME", and then perhaps a tab and "[MODULE]". */
	char *rest = (char *)buffer_text(text);
	for (char *line; (line = strsep(&rest, "\n"));) {
		uint64_t address = strtoull(line, &line, 16);
		if (!address || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) ||
		    line[2] != ' ')
			continue;
		char *name = line + 3;
		name[strcspn(name, "\t")] = '\0';
		vector_push(table, (struct symbol){{{address}, {address + LARGEST_FUNCTION}},
						   name,
						   .is_global = line[1] == 'T'});
	}
}

int kernel_symbols_open(struct bytes boot_id)
{
	AUTO(buffer) struct buffer line = {0};
	struct bytes running =
		bytes_of_text(file_first_line("/proc/sys/kernel/random/boot_id", &line));
	return boot_id.size && bytes_equal(running, boot_id)
		       ? open("/proc/kallsyms", O_RDONLY | O_CLOEXEC)
		       : -1;
}
