/* How memory is reached on Linux. */
#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "runtimes/remote.h"

enum {
	LOWEST_ADDRESS = 4096
};

int remote_open(struct remote *remote, uint32_t tid, bool may_write)
{
	AUTO_FREE char *path = must_format("/proc/%u/mem", tid);
	remote->fd = open(path, (may_write ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	remote->has_ended = remote->fd < 0;
	return remote->fd < 0 ? errno : 0;
}

/* An address that is not mapped is an error, and only a memory that has gone reads as empty. */
size_t remote_read_directly(struct remote *remote, uint64_t address, void *out, size_t size)
{
	if (remote->has_ended || !size || address < LOWEST_ADDRESS)
		return 0;
	ssize_t got = pread(remote->fd, out, size, (off_t)address);
	remote->has_ended = got == 0;
	return MAX(got, 0);
}

bool remote_write_byte(const struct remote *remote, uint64_t address, uint8_t byte)
{
	return pwrite(remote->fd, &byte, 1, (off_t)address) == 1;
}
