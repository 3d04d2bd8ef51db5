#include "runtimes/remote.h"

#include <errno.h>
#include <fcntl.h>

#include "base/map.h"
#include "base/memory.h"

enum {
	LONGEST_TEXT = 255,
	LOWEST_ADDRESS = 4096,
	LINE_SIZE = 1024,
	LINE_COUNT = 128,
};

struct cached_line {
	uint64_t address;
	uint8_t bytes[LINE_SIZE];
};

int remote_open(struct remote *remote, uint32_t tid, bool may_write)
{
	AUTO_FREE char *path = must_format("/proc/%u/mem", tid);
	remote->fd = open(path, (may_write ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	remote->has_ended = remote->fd < 0;
	return remote->fd < 0 ? errno : 0;
}

void remote_close(struct remote *remote)
{
	if (remote->source)
		free(remote->lines);
	else
		close_descriptor(&remote->fd);
}

void remote_open_cached(struct remote *view, struct remote *source)
{
	*view = (struct remote){.source = source,
				.lines = must_calloc(LINE_COUNT, sizeof(*view->lines))};
}

void remote_forget(struct remote *view)
{
	for (size_t i = 0; i < LINE_COUNT; i++)
		view->lines[i].address = 0;
}

/* An address that is not mapped is an error, and only a memory that has gone reads as empty. */
static size_t read_directly(struct remote *remote, uint64_t address, void *out, size_t size)
{
	if (remote->has_ended || !size || address < LOWEST_ADDRESS)
		return 0;
	ssize_t got = pread(remote->fd, out, size, (off_t)address);
	remote->has_ended = got == 0;
	return MAX(got, 0);
}

static size_t read_some(struct remote *remote, uint64_t address, void *out, size_t size)
{
	uint64_t offset = address % LINE_SIZE, start = address - offset;
	if (!remote->source || !size || !start || size > LINE_SIZE - offset)
		return read_directly(remote->source ?: remote, address, out, size);
	struct cached_line *line = &remote->lines[hash_integer(start) % LINE_COUNT];
	if (line->address != start)
		line->address =
			read_directly(remote->source, start, line->bytes, LINE_SIZE) == LINE_SIZE
				? start
				: 0;
	if (line->address)
		memcpy(out, line->bytes + offset, size);
	return line->address ? size : 0;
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

bool remote_write_byte(const struct remote *remote, uint64_t address, uint8_t byte)
{
	return pwrite(remote->fd, &byte, 1, (off_t)address) == 1;
}
