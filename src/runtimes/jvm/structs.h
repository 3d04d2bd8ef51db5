/* VMStructs: HotSpot's own tables of where its fields lie and how large its types are. */
#pragma once

#include "base/interner.h"
#include "runtimes/exports.h"
#include "runtimes/runtime.h"

struct vm_field {
	uint64_t at;  /* its offset, or the address of a static one */
	uint8_t size; /* 0 if this JVM does not have it */
};

/* Some variables of the library. */
struct vm_symbols {
	struct symbol_table exports;
	uint64_t bias;
};

struct vm_structs {
	struct interner type_names, field_names;
	VECTOR(uint64_t) type_sizes;
	VECTOR(struct vm_field) fields;
};

/* 0 if it is absent. */
uint64_t vm_symbol(const struct vm_symbols *symbols, const char *name);

/* They are incomplete until the library's constructors have run. */
void vm_structs_read(struct vm_structs *structs, struct remote *memory,
		     const struct vm_symbols *symbols);
void vm_structs_deinit(struct vm_structs *structs);
/* The first that exists of some TYPE::FIELD, with spaces between them. */
struct vm_field vm_structs_field(const struct vm_structs *structs, const char *names);
uint64_t vm_structs_type_size(const struct vm_structs *structs, const char *name);
