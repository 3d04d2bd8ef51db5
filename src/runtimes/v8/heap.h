/* Reads V8's objects, by their tagged addresses. Any of them may have moved, so types are checked.
 */
#pragma once

#include "runtimes/v8/layout.h"

/* These offsets are the same in all known versions. */
enum {
	MAP_INSTANCE_TYPE = 12,
	ARRAY_LENGTH = 8,
	ARRAY_START = 16,
	SHARED_DATA = 8,
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_FIRST_LINE = 24,
	SCRIPT_ID = 64,
	DEBUG_INFO_SCRIPT = 24,
};

/* What the isolates of one process have in common. */
struct v8_heap {
	struct runtime *runtime;
	struct v8_layout layout;
	struct remote cached; /* for the small reads of one sample */
	struct arena arena;
	bool has_sought_sizes;
	struct bytes bytecode_sizes;
};

/* These give 0 on failure. */
uint64_t v8_word(struct v8_heap *heap, uint64_t object, uint64_t offset);
uint32_t v8_int(struct v8_heap *heap, uint64_t object, uint64_t offset);
/* -1 if it is no object. */
int32_t v8_type(struct v8_heap *heap, uint64_t object);
/* Of an array of objects, which it may hold weakly. */
uint64_t v8_element(struct v8_heap *heap, uint64_t array, uint64_t index);
/* Of an array of bytes, which start at `header`. */
bool v8_bytes(struct v8_heap *heap, uint64_t array, uint64_t header, struct buffer *bytes);

/* Hands on a string's characters piece by piece, as Latin-1 or UTF-16, up to `limit` of them. */
bool v8_read_string(struct v8_heap *heap, uint64_t string, uint32_t limit,
		    void (*accept)(void *context, struct bytes units, size_t unit_size),
		    void *context);
/* As UTF-8; "" if it is no string. */
const char *v8_text(struct v8_heap *heap, uint64_t string, struct buffer *text);

static inline int32_t smi_value(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline bool is_smi(uint64_t word)
{
	return !(uint32_t)word;
}
