/* A module of .NET code: the precompiled code of an assembly, or one compilation by the JIT. */
#pragma once

#include "binary/dotnet/ready_to_run.h"
#include "symbols/dotnet/assembly.h"
#include "symbols/module.h"

/* Its calls are those of module.h. */
struct managed_module {
	const struct code_object *object;
	struct assembly *assembly; /* an assembly's own; a compilation borrows it, if it has one */
	struct saved_code saved;
	bool has_loaded_methods;
	struct ready_to_run precompiled;
	struct map allowance_by_method;
	struct arena arena;
};

void managed_module_deinit(struct managed_module *module);
struct symbol_status managed_module_status(const struct managed_module *module);
struct location managed_module_locate(struct managed_module *module, struct image_addr address);
bool managed_module_take_code(struct managed_module *module, struct image_addr address,
			      uint64_t allowance, struct arena *arena, struct code_range *range);
