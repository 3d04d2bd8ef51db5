#pragma once

enum {
	POLLIN = 1,
	POLLOUT = 4,
};

struct pollfd {
	int fd;
	short events, revents;
};

/* Anonymous pipes cannot be waited for, so it looks again and again. Any can be written to. */
int poll(struct pollfd *watched, unsigned count, int timeout_ms);
