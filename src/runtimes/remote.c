#include "runtimes/remote.h"

#include "base/map.h"
#include "base/memory.h"

enum {
	LONGEST_TEXT = 255,
	LINE_SIZE = 1024,
	LINE_COUNT = 128,
};

/* The addresses lie together, so that forgetting touches little memory. */
struct cached_lines {
	uint64_t addresses[LINE_COUNT];
	uint8_t bytes[LINE_COUNT][LINE_SIZE];
};

void remote_close(struct remote *remote)
{
	if (remote->source)
		free(remote->lines);
	else
		close_descriptor(&remote->fd);
}

void remote_open_cached(struct remote *view, struct remote *source)
{
	*view = (struct remote){.source = source, .lines = must_calloc(1, sizeof(*view->lines))};
}

void remote_forget(struct remote *view)
{
	memset(view->lines->addresses, 0, sizeof(view->lines->addresses));
}

static size_t read_some(struct remote *remote, uint64_t address, void *out, size_t size)
{
	uint64_t offset = address % LINE_SIZE, start = address - offset;
	if (!remote->source || !size || !start || size > LINE_SIZE - offset)
		return remote_read_directly(remote->source ?: remote, address, out, size);
	size_t slot = hash_integer(start) % LINE_COUNT;
	uint64_t *known = &remote->lines->addresses[slot];
	uint8_t *line = remote->lines->bytes[slot];
	if (*known != start)
		*known = remote_read_directly(remote->source, start, line, LINE_SIZE) == LINE_SIZE
				 ? start
				 : 0;
	if (*known)
		memcpy(out, line + offset, size);
	return *known ? size : 0;
}

bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size)
{
	return read_some(remote, address, out, size) == size;
}

struct bytes remote_read_some(struct remote *remote, uint64_t address, size_t size,
			      struct buffer *buffer)
{
	vector_reserve(buffer, size);
	buffer->count = read_some(remote, address, buffer->items, size);
	return buffer_bytes(buffer);
}

uint64_t remote_number(struct remote *remote, uint64_t address, size_t size)
{
	uint64_t number = 0;
	return remote_read(remote, address, &number, size) ? number : 0;
}

const char *remote_text(struct remote *remote, uint64_t address, struct buffer *buffer)
{
	remote_read_some(remote, address, LONGEST_TEXT, buffer);
	return buffer_text(buffer);
}
