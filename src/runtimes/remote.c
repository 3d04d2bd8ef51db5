#include "runtimes/remote.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"

enum {
	LONGEST_TEXT = 255,
	LOWEST_ADDRESS = 4096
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
	close_descriptor(&remote->fd);
}

/* An address that is not mapped is an error, and only a memory that has gone reads as empty. */
static size_t read_some(struct remote *remote, uint64_t address, void *out, size_t size)
{
	if (remote->has_ended || !size || address < LOWEST_ADDRESS)
		return 0;
	ssize_t got = pread(remote->fd, out, size, (off_t)address);
	remote->has_ended = got == 0;
	return MAX(got, 0);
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
