/* The methods that a ReadyToRun assembly has machine code for. */
#pragma once

#include "binary/dotnet/metadata.h"
#include "model/il_map.h"

struct precompiled_method {
	struct image_range range; /* with its funclets */
	uint32_t function;	  /* its index among the runtime functions */
	uint32_t token;		  /* 0 if it is a method of some other assembly */
};

/* It borrows the file and its metadata. Zeroed, it has no methods. */
struct ready_to_run {
	struct pe_file *file;
	const struct metadata *metadata;
	uint16_t version;
	struct bytes imports, debug_info;

	VECTOR(struct precompiled_method) methods; /* in order of address */
};

void ready_to_run_load(struct ready_to_run *image, struct pe_file *file,
		       const struct metadata *metadata);
void ready_to_run_deinit(struct ready_to_run *image);
const struct precompiled_method *ready_to_run_find(const struct ready_to_run *image,
						   struct image_addr address);
/* Adds the method's runs, unless they are damaged. */
void ready_to_run_il_map(const struct ready_to_run *image, const struct precompiled_method *method,
			 il_map *runs);
/* The token of the method that is called through this slot, or 0. */
uint32_t ready_to_run_import(const struct ready_to_run *image, struct image_addr slot);
