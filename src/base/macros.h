/*
 * base/ holds what every layer needs and nothing about profiling. Nothing here is thread-safe.
 *
 * There are two lifetimes: a handle is released at scope exit, and bulk data lives in an arena.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* Evaluates `array` once, so it may be a compound literal. */
#define array_each(item, array)                                                         \
	for (typeof(&(array)[0]) item = (array), item##_end = item + ARRAY_SIZE(array); \
	     item < item##_end; item++)

#define MIN(a, b)                              \
	({                                     \
		__auto_type min_a = (a);       \
		__auto_type min_b = (b);       \
		min_a < min_b ? min_a : min_b; \
	})
#define MAX(a, b)                              \
	({                                     \
		__auto_type max_a = (a);       \
		__auto_type max_b = (b);       \
		max_a > max_b ? max_a : max_b; \
	})
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* Calls TYPE_deinit on the variable at scope exit. Every deinit accepts a zeroed struct. */
#define AUTO(type) __attribute__((cleanup(type##_deinit)))
#define AUTO_FREE __attribute__((cleanup(free_pointee)))
#define AUTO_CLOSE __attribute__((cleanup(close_descriptor)))

static inline void free_pointee(void *pointer)
{
	void *pointee;
	__builtin_memcpy(&pointee, pointer, sizeof(pointee));
	free(pointee);
}

static inline void close_descriptor(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Moves a descriptor out of its owner. */
static inline int take_descriptor(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

static inline uint64_t pack_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
