#include "base/buffer.h"

#include "base/memory.h"

void put_bytes(struct buffer *buffer, struct bytes bytes)
{
	if (!bytes.size)
		return;
	vector_reserve(buffer, buffer->count + bytes.size);
	memcpy(buffer->items + buffer->count, bytes.data, bytes.size);
	buffer->count += bytes.size;
}

void put_u8(struct buffer *buffer, uint8_t value)
{
	vector_push(buffer, value);
}

void put_uleb(struct buffer *buffer, uint64_t value)
{
	vector_reserve(buffer, buffer->count + 10);
	uint8_t *next = buffer->items + buffer->count;
	for (; value >= 0x80; value >>= 7)
		*next++ = value | 0x80;
	*next++ = value;
	buffer->count = next - buffer->items;
}

void put_sleb(struct buffer *buffer, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		put_u8(buffer, (value & 0x7f) | 0x80);
	put_u8(buffer, value & 0x7f);
}

void put_counted(struct buffer *buffer, struct bytes bytes)
{
	put_uleb(buffer, bytes.size);
	put_bytes(buffer, bytes);
}

void put_cstr(struct buffer *buffer, const char *text)
{
	put_text(buffer, text ?: "");
	put_u8(buffer, 0);
}

void put_text(struct buffer *buffer, const char *text)
{
	put_bytes(buffer, bytes_of_text(text));
}

void put_format(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = must_vformat(format, arguments);
	va_end(arguments);
	put_text(buffer, text);
}

const char *buffer_text(struct buffer *buffer)
{
	put_u8(buffer, 0);
	buffer->count--;
	return (const char *)buffer->items;
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
	if (!size)
		return;
	buffer->count -= size;
	memmove(buffer->items, buffer->items + size, buffer->count);
}

void buffer_deinit(struct buffer *buffer)
{
	vector_free(buffer);
}
