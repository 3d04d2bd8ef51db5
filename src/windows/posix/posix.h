/*
 * As much of POSIX as the code needs that the two collectors share, and mingw-w64 lacks. Each file
 * of the build for Windows starts with this. Descriptors are the C runtime's, and all are of pipes
 * or files.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

void *reallocarray(void *memory, size_t count, size_t size);
/* It moves the file's position. */
ssize_t pread(int fd, void *out, size_t size, off_t offset);

#define O_CLOEXEC 0
/* No child ever inherits it. */
int pipe2(int ends[2], int flags);

/* Fails with EAGAIN where a pipe that does not wait is full. */
ssize_t posix_write(int fd, const void *data, size_t size);
#define write posix_write
