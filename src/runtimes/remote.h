/* The memory of one program image. After an exec or an exit, it is not some other program's. */
#pragma once

#include "base/buffer.h"

struct remote {
	int fd;
	bool has_ended;
	/* In a view that caches. */
	struct remote *source;
	struct cached_lines *lines;
};

/* Returns 0 or an errno value. */
int remote_open(struct remote *remote, uint32_t tid, bool may_write);
void remote_close(struct remote *remote);

/*
 * A view for small reads of what does not change. It reads the neighbourhood at once, and keeps
 * that until it is told to forget. Only its source knows of the end.
 */
void remote_open_cached(struct remote *view, struct remote *source);
void remote_forget(struct remote *view);

/* Past any cache. Returns how many of the bytes there are. */
size_t remote_read_directly(struct remote *remote, uint64_t address, void *out, size_t size);
bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size);
/* Replaces the buffer's contents with as many of the bytes as there are. */
struct bytes remote_read_some(struct remote *remote, uint64_t address, size_t size,
			      struct buffer *buffer);
/* These give 0 or "" on failure. A text is cut at 255 bytes. */
uint64_t remote_number(struct remote *remote, uint64_t address, size_t size);
const char *remote_text(struct remote *remote, uint64_t address, struct buffer *buffer);
bool remote_write_byte(const struct remote *remote, uint64_t address, uint8_t byte);

static inline uint64_t remote_word(struct remote *remote, uint64_t address)
{
	return remote_number(remote, address, sizeof(uint64_t));
}
