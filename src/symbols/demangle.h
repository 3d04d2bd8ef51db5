/* Turns a linker's name for a function into the programmer's. */
#pragma once

#include "base/arena.h"

/* Demangling recurses as deep as a name is long; a thread that calls it needs this much stack. */
enum {
	DEMANGLE_STACK_SIZE = 128 << 20
};

/* Drops a version (@GLIBC_2.2.5) and the marks of the compiler's copies (.cold, .isra.0). */
const char *symbol_without_suffixes(struct arena *arena, const char *symbol);
/* The C++ or Rust name, without parameters. NULL if `symbol` is not a mangled name. */
const char *demangle(struct arena *arena, const char *symbol);
