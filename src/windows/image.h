/* An executable or library, whose functions are told to the host as dbghelp names them. */
#pragma once

#include "unwind/pe_table.h"
#include "windows/recorder.h"
#include "windows/system.h"

/* Of one build of a file, whichever processes have loaded it. */
struct image {
	const char *path;
	object_id assembly;	     /* if it is one of .NET's, which the host names */
	struct pe_table precompiled; /* of that, as on Linux */
	bool is_system;
	struct file_stamp stamp;
	pe_export_list exports;
	struct map function_by_start, site_by_address, object_by_name;
};

struct module {
	uint64_t base, size;
	struct image *image;
};

/* One address in it. */
struct site {
	frame_id frame;
	struct function *function; /* NULL in an assembly */
};

struct function {
	object_id object;
	const char *name, *file;
	uint32_t start, size;
	uint64_t allowance; /* the bytes of code that its samples have earned */
	bool is_listed;
};

struct image *image_at_path(struct recorder *recorder, const char *path);
/* `process` is one that dbghelp knows, and has that module. */
const struct site *image_site(struct recorder *recorder, HANDLE process,
			      const struct module *module, uint64_t address, bool is_leaf);
