/*
 * windows/ is attune-collect.exe, which samples threads by suspending them and has dbghelp walk
 * and name their stacks. It speaks the same capture stream, and shares the reader of .NET.
 *
 * One thread collects, and it alone calls dbghelp. Texts are UTF-8, and paths have forward slashes.
 */
#pragma once

#include <io.h>
#include <windows.h>

/* The registry's, and also a name of ours. */
#undef REG_LINK

#include "base/arena.h"
#include "base/error.h"

enum {
	PAGE_SIZE = 4096,
	LONGEST_PATH = 32768,
};

static inline HANDLE handle_of(int fd)
{
	return (HANDLE)_get_osfhandle(fd);
}

#define AUTO_HANDLE __attribute__((cleanup(close_handle)))

static inline void close_handle(HANDLE *handle)
{
	if (*handle && *handle != INVALID_HANDLE_VALUE)
		CloseHandle(*handle);
	*handle = NULL;
}

/* A `length` of -1 goes up to the NUL. */
char *text_of_wide(struct arena *arena, const wchar_t *wide, int length);
/* Changes `path` in place, and returns it. */
char *with_forward_slashes(char *path);
char *path_of_wide(struct arena *arena, const wchar_t *wide);
wchar_t *wide_of_text(struct arena *arena, const char *text);
/* With the system's words for its last error. */
ERROR_RESULT error_of_windows(const char *what, const char *name);
/* NULL where this version of Windows lacks it. */
void *find_function(const char *library, const char *name);
