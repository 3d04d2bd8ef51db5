/* VMStructs: HotSpot's own tables of where its fields lie and how large its types are. */
#pragma once

#include "base/interner.h"
#include "runtimes/runtime.h"

struct vm_field {
	uint64_t at;  /* its offset, or the address of a static one */
	uint8_t size; /* 0 if this JVM does not have it */
};

/* Some variables of the library, by name. A zeroed set is empty. */
struct vm_symbols {
	struct interner names;
	VECTOR(uint64_t) addresses;
};

struct vm_structs {
	struct interner type_names, field_names;
	VECTOR(uint64_t) type_sizes;
	VECTOR(struct vm_field) fields;
};

/* Adds the variables of SHT_DYNSYM or SHT_SYMTAB whose names start with one of a list. */
void vm_symbols_add(struct vm_symbols *symbols, const struct runtime *runtime, uint32_t table,
		    const char *const *prefixes);
/* 0 if it is absent. */
uint64_t vm_symbol(const struct vm_symbols *symbols, const char *name);
void vm_symbols_deinit(struct vm_symbols *symbols);

/* They are incomplete until the library's constructors have run. */
void vm_structs_read(struct vm_structs *structs, struct remote *memory,
		     const struct vm_symbols *symbols);
void vm_structs_deinit(struct vm_structs *structs);
/* The first that exists of some TYPE::FIELD, with spaces between them. */
struct vm_field vm_structs_field(const struct vm_structs *structs, const char *names);
uint64_t vm_structs_type_size(const struct vm_structs *structs, const char *name);
