/* A borrowed run of bytes. */
#pragma once

#include <string.h>

#include "base/macros.h"

struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
	return (struct bytes){data, size};
}

static inline struct bytes bytes_of_text(const char *text)
{
	return bytes_of(text, strlen(text));
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.data || !b.data || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix)
{
	return bytes.size >= prefix.size && bytes_equal(bytes_of(bytes.data, prefix.size), prefix);
}

/* Empty if `offset` is past the end. */
static inline struct bytes bytes_after(struct bytes bytes, uint64_t offset)
{
	return offset < bytes.size ? bytes_of(bytes.data + offset, bytes.size - offset)
				   : (struct bytes){0};
}

static inline struct bytes bytes_up_to(struct bytes bytes, uint64_t size)
{
	return bytes_of(bytes.data, MIN(bytes.size, size));
}

#define BYTES_LITERAL(literal) bytes_of(literal, sizeof(literal) - 1)
