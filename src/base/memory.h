/* Allocation that cannot fail: running out of memory ends the program with a message. */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull))

/* For what another library has allocated. */
NEVER_NULL void *must_have(void *memory);
NEVER_NULL void *must_calloc(size_t count, size_t size);
NEVER_NULL void *must_realloc(void *memory, size_t count, size_t size);
NEVER_NULL void *must_copy(const void *original, size_t size);
NEVER_NULL char *must_strdup(const char *text);
NEVER_NULL char *must_format(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *must_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
