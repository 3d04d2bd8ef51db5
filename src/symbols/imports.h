/* What the slots of the global offset table lead to, and the stubs that jump through them. */
#pragma once

#include "base/map.h"
#include "binary/elf_file.h"

/* A function of another module, or else an address in this one. */
struct import {
	const char *symbol;
	struct image_addr local;
};

struct stub {
	struct image_range range;
	const struct import *import; /* NULL for one that only serves lazy binding */
};

struct imports {
	struct arena arena;
	struct map by_slot;
	VECTOR(struct stub) stubs;
};

/* Borrows from the file. */
void imports_load(struct imports *imports, struct elf_file *file);
void imports_deinit(struct imports *imports);
const struct import *imports_of_slot(const struct imports *imports, struct image_addr slot);
const struct stub *imports_stub_at(const struct imports *imports, struct image_addr address);
