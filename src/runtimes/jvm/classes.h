/* The classes that have been met: their names, and where they were loaded from. */
#pragma once

#include "runtimes/jvm/heap.h"

struct java_class {
	uint64_t address, checked_at;
	struct bytes internal_name;
	const char *name;
	const char *source_file; /* under the folders of its package; may be NULL */
	const char *module;	 /* the path of a jar or folder, or one in the JDK's image */
	bool is_system;
};

/* Zeroed but for its heap, it is empty. What it returns lives as long as the vm. */
struct classes {
	struct heap *heap;
	struct map by_address;
	struct interner modules;
};

/* NULL if there is no class at `address`. */
const struct java_class *classes_find(struct classes *classes, uint64_t address);
/* Whether it is the class of that name, or extends it. */
bool class_extends(struct classes *classes, const struct java_class *class, const char *name);
void classes_deinit(struct classes *classes);
