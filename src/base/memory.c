#include "base/memory.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/huge_pages.h"

enum {
	LARGE_BLOCK = 8 << 20
};

void *must_have(void *memory)
{
	if (!memory) {
		fputs("attune: out of memory\n  hint: see ulimit -v and -d, or collect with a "
		      "longer --interval\n",
		      stderr);
		_exit(STATUS_OWN_FAILURE);
	}
	return memory;
}

static void *advised(void *block, size_t size)
{
	if (size >= LARGE_BLOCK)
		huge_pages_prefer(block, size);
	return block;
}

void *must_calloc(size_t count, size_t size)
{
	return advised(must_have(calloc(count ?: 1, size ?: 1)), count * size);
}

void *must_realloc(void *memory, size_t count, size_t size)
{
	return advised(must_have(reallocarray(memory, count ?: 1, size ?: 1)), count * size);
}

void *must_copy(const void *original, size_t size)
{
	return memcpy(must_calloc(1, size), original, size);
}

char *must_strdup(const char *text)
{
	return must_have(strdup(text));
}

char *must_vformat(const char *format, va_list arguments)
{
	char *text;
	return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	return text;
}
