/* Opens the very file behind a mapping, though its path may by now name another. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "engines/engine.h"

/* Some anonymous memory has a path too. */
bool mapping_is_of_file(const struct mapping_news *news);
/* The path of the mapping, without the mark that the kernel puts on a deleted file. */
const char *mapped_file_path(struct arena *arena, const struct mapping_news *news);
/* Returns -1 and sets `problem` if no path leads to the file. */
int mapped_file_open(const struct mapping_news *news, const char *path, const char **problem);
/* A file in memory, or -1. */
int mapped_file_of_bytes(struct bytes bytes);
int mapped_file_of_range(int whole, uint64_t start, uint64_t size);
/* One that nobody can change any more, so an agent may have it; or -1. */
int mapped_file_sealed(const struct bytes *parts, size_t count);
/* A copy of the vDSO that this kernel gives every 64-bit process, or -1. */
int mapped_file_of_vdso(void);
/* We have no such image of our own, so it is copied from the process. -1 if that has ended. */
int mapped_file_of_32_bit_vdso(const struct mapping_news *news);
/* Where `path` starts, if `fd` is a file of another mount namespace; else NULL. */
const char *mapped_file_root(struct arena *arena, struct map *pid_by_namespace,
			     const struct mapping_news *news, const char *path, int fd);
