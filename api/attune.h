/*
 * Tells attune about a program's tasks, marks and counters. This file is all that it takes, in C or
 * C++; before glibc 2.34, link with -ldl. Without attune, each call is a test and a return.
 *
 * Names are UTF-8, and are copied. Define ATTUNE_DISABLE to compile the calls away.
 *
 * MIT licence, as attune has it.
 */
#ifndef ATTUNE_H
#define ATTUNE_H

#include <stdint.h>
#include <string.h>

#if defined(__linux__) && !defined(ATTUNE_DISABLE)

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

typedef uint64_t attune_entry(int operation, const char *name, uint64_t value);

static inline uint64_t attune_call(int operation, const char *name, uint64_t value)
{
	static attune_entry *entry;
	static int has_looked;
	if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
		/* A program that has gained privileges must not load what its caller names. */
		const char *path = getauxval(AT_SECURE) ? NULL : getenv("ATTUNE_AGENT_LIBRARY");
		void *library = path ? dlopen(path, RTLD_NOW) : NULL;
		void *symbol = library ? dlsym(library, "attune_annotate") : NULL;
		attune_entry *found;
		memcpy(&found, &symbol, sizeof(found));
		__atomic_store_n(&entry, found, __ATOMIC_RELAXED);
		__atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
	}
	attune_entry *known = __atomic_load_n(&entry, __ATOMIC_RELAXED);
	return known ? known(operation, name, value) : 0;
}

#else

static inline uint64_t attune_call(int operation, const char *name, uint64_t value)
{
	return (void)operation, (void)name, (void)value, 0;
}

#endif

/* Tasks nest, and each ends on the thread that began it. Samples in between belong to it. */
static inline void attune_task_begin(const char *name)
{
	attune_call(1, name, 0);
}

static inline void attune_task_end(void)
{
	attune_call(2, NULL, 0);
}

/* These may overlap, and end on any thread. They are timed, and have no samples. */
static inline uint64_t attune_async_begin(const char *name)
{
	return attune_call(3, name, 0);
}

static inline void attune_async_end(uint64_t task)
{
	attune_call(4, NULL, task);
}

static inline void attune_mark(const char *name)
{
	attune_call(5, name, 0);
}

/* Sets its level. */
static inline void attune_counter(const char *name, double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	attune_call(6, name, bits);
}

/* Of the whole collection. Both have taken effect when they return. */
static inline void attune_pause(void)
{
	attune_call(7, NULL, 0);
}

static inline void attune_resume(void)
{
	attune_call(8, NULL, 0);
}

#endif
