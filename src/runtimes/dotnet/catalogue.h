/* What the runtime has told of its compilations and modules, and since when each had its place. */
#pragma once

#include "base/map.h"
#include "binary/pe_file.h"
#include "model/il_map.h"
#include "runtimes/dotnet/events.h"

struct loaded_module {
	uint64_t since, assembly;
	const char *path; /* or its name, if it has no file */
	uint8_t guid[GUID_SIZE];
	bool is_sought;
	object_id object;
	struct loaded_module *older; /* that had its id */
};

struct compilation {
	uint64_t start, size;
	uint64_t method, module; /* the runtime's addresses of them */
	uint32_t token;
	const char *tier;
	bool is_dynamic;
	char *name; /* as Type::Method */
	il_map runs;
	bool is_of_rundown;
	uint64_t told_at, replaced_at;
};

/* A zeroed catalogue is empty. */
struct catalogue {
	struct arena arena;
	struct map modules, flags_by_assembly, compilations_by_page, threads;
	struct map name_by_method; /* of those that are never freed */
	bool has_core_library;
	bool has_missed_start; /* so only a rundown tells of the earliest code */
};

/* Returns the compilation that the event tells of, if any. It lasts until the next event. */
const struct compilation *catalogue_hear(struct catalogue *catalogue,
					 const struct clr_event *event);
/* The last that had taken the address by then; it may have been freed since. */
const struct compilation *catalogue_find(const struct catalogue *catalogue, uint64_t address,
					 uint64_t time);
struct loaded_module *catalogue_module_of(const struct catalogue *catalogue,
					  const struct compilation *compilation);
/* Whether it is known that it will never be freed. */
bool catalogue_is_permanent(const struct catalogue *catalogue,
			    const struct compilation *compilation);
void catalogue_deinit(struct catalogue *catalogue);
