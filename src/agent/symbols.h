/* Finds functions in the loaded modules. dlsym may allocate, and an old libc keeps it elsewhere. */
#pragma once

#include "base/macros.h"

enum symbol_search {
	SEARCH_ALL,
	SEARCH_AFTER_AGENT,
};

struct found_symbol {
	void *address; /* NULL if there is none */
	uintptr_t bias;
	const char *path; /* "" for the program */
};

/* It takes no lock, so it is for the start, or for a constructor. */
struct found_symbol symbol_find(const char *name, enum symbol_search search);
bool module_is_loaded(uintptr_t bias);
/* How many have been so far. */
uint64_t modules_unloaded(void);
