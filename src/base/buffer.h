/* Growable bytes: the writing twin of the cursor. A zeroed buffer is empty. */
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

struct buffer {
	uint8_t *items;
	size_t count, capacity;
};

void put_bytes(struct buffer *buffer, struct bytes bytes);
void put_u8(struct buffer *buffer, uint8_t value);
void put_uleb(struct buffer *buffer, uint64_t value);
void put_sleb(struct buffer *buffer, int64_t value);
void put_counted(struct buffer *buffer, struct bytes bytes);
/* With its NUL; NULL is written as "". */
void put_cstr(struct buffer *buffer, const char *text);
/* These two write no NUL. */
void put_text(struct buffer *buffer, const char *text);
void put_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a string, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_deinit(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return bytes_of(buffer->items, buffer->count);
}
