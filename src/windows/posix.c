#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/huge_pages.h"
#include "windows/system.h"

void *reallocarray(void *memory, size_t count, size_t size)
{
	size_t bytes;
	return __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(memory, bytes);
}

ssize_t pread(int fd, void *out, size_t size, off_t offset)
{
	return _lseeki64(fd, offset, SEEK_SET) < 0 ? -1 : read(fd, out, size);
}

ssize_t posix_write(int fd, const void *data, size_t size)
{
	DWORD written = 0;
	bool is_open = WriteFile(handle_of(fd), data, size, &written, NULL);
	if (is_open && (written || !size))
		return written;
	/* Or a caller that poll() has told to write would spin. */
	Sleep(is_open);
	errno = is_open ? EAGAIN : EPIPE;
	return -1;
}

int ioctl(int fd, int request, int *waiting)
{
	(void)request;
	DWORD size = 0;
	bool is_open = fd >= 0 && PeekNamedPipe(handle_of(fd), NULL, 0, NULL, &size, NULL);
	*waiting = (int)size;
	return is_open ? 0 : -1;
}

/* The end of a pipe is there to be read, too. */
static bool is_readable(int fd)
{
	int waiting;
	return ioctl(fd, FIONREAD, &waiting) < 0 || waiting;
}

int poll(struct pollfd *watched, unsigned count, int timeout_ms)
{
	enum {
		LOOK_PERIOD_MS = 2
	};
	for (uint64_t start = clock_now();; Sleep(LOOK_PERIOD_MS)) {
		int ready = 0;
		for (struct pollfd *one = watched; one < watched + count; one++) {
			one->revents =
				one->fd >= 0 && (one->events == POLLOUT || is_readable(one->fd))
					? one->events
					: 0;
			ready += one->revents != 0;
		}
		if (ready || (timeout_ms >= 0 && clock_now() - start >= timeout_ms * NS_PER_MS))
			return ready;
	}
}

int pipe2(int ends[2], int flags)
{
	enum {
		PIPE_SIZE = 1 << 20
	};
	(void)flags;
	return _pipe(ends, PIPE_SIZE, _O_BINARY | _O_NOINHERIT);
}

/* Windows has no such hint: its large pages take a privilege, and a call of their own. */
void huge_pages_prefer(void *block, size_t size)
{
	(void)block;
	(void)size;
}
