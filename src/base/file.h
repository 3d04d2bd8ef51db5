/* Reading files whose paths others chose. */
#pragma once

#include "base/buffer.h"

/* Enough to tell that a file was rewritten in place. */
struct file_stamp {
	uint64_t size;
	uint64_t modified; /* nanoseconds since 1970 */
};

/* Returns -1 with errno set unless `path` is a regular file. A FIFO or device is never opened. */
int file_open_regular(const char *path);
struct file_stamp file_stamp(int fd);
uint32_t file_owner(int fd);
/* Whoever made some code chose its paths, and must not get root to copy a private file. */
bool file_is_open_to(int fd, uint32_t user);
bool file_has_stamp(int fd, struct file_stamp stamp);
/* Appends the whole file. Fails on a read error, or if it holds more than `limit` bytes. */
bool file_read_all(int fd, size_t limit, struct buffer *contents);
/* The first line of a small file such as a sysctl, or "". */
const char *file_first_line(const char *path, struct buffer *line);
/* Lets this process hold as many files open as its hard limit allows. */
void file_raise_open_limit(void);

const char *path_base_name(const char *path);
/* The caller frees it. */
char *path_folder(const char *path);
