/* The methods that have been met. The host hears of each when it is first read. */
#pragma once

#include "runtimes/jvm/classes.h"

struct bytecode_line {
	uint32_t offset, line;
};

struct method {
	object_id object;
	const char *name;
	const struct java_class *class;
	uint64_t body, fingerprint;
	uint64_t code_start, code_size; /* of its bytecode; a native method has none */
	uint64_t stack_size;
	struct {
		struct bytecode_line *items;
		size_t count;
	} lines;
	uint64_t checked_at;
	uint64_t sure_from; /* a sample before this may be of the method that had its address */
};

/* Zeroed but for its classes, it is empty. What it returns lives as long as the vm. */
struct methods {
	struct classes *classes;
	struct map by_address;
};

/* The method that the sample means by `address`; NULL if there is none, or there is doubt. */
const struct method *methods_find(struct methods *methods, uint64_t address);
/* Line 0 if it is not known. */
struct method_line method_line_at(const struct method *method, uint32_t bytecode_offset);
void methods_deinit(struct methods *methods);
