#include "base/memory.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"

static void *or_give_up(void *memory)
{
	if (!memory) {
		fputs("attune: out of memory\n  hint: see ulimit -v and -d, or collect with a "
		      "longer --interval\n",
		      stderr);
		_exit(STATUS_OWN_FAILURE);
	}
	return memory;
}

void *must_calloc(size_t count, size_t size)
{
	return or_give_up(calloc(count ?: 1, size ?: 1));
}

void *must_realloc(void *memory, size_t count, size_t size)
{
	return or_give_up(reallocarray(memory, count ?: 1, size ?: 1));
}

void *must_copy(const void *original, size_t size)
{
	return memcpy(must_calloc(1, size), original, size);
}

char *must_strdup(const char *text)
{
	return or_give_up(strdup(text));
}

char *must_vformat(const char *format, va_list arguments)
{
	char *text;
	return or_give_up(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	return text;
}
