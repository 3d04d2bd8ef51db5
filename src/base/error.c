#include "base/error.h"

#include <string.h>

#include "base/memory.h"

#define FORMAT_ARGUMENTS(format)                                   \
	({                                                         \
		va_list arguments;                                 \
		va_start(arguments, format);                       \
		char *formatted = must_vformat(format, arguments); \
		va_end(arguments);                                 \
		formatted;                                         \
	})

static struct error *error_of(enum error_kind kind, char *message)
{
	struct error *error = must_calloc(1, sizeof(*error));
	error->kind = kind;
	error->message = message;
	return error;
}

struct error *error_new(const char *format, ...)
{
	return error_of(ERROR_FAILURE, FORMAT_ARGUMENTS(format));
}

struct error *error_usage(const char *format, ...)
{
	return error_of(ERROR_USAGE, FORMAT_ARGUMENTS(format));
}

struct error *error_os(int code, const char *format, ...)
{
	AUTO_FREE char *what = FORMAT_ARGUMENTS(format);
	return error_new("%s: %s", what, strerror(code));
}

struct error *error_remedy(struct error *error, const char *format, ...)
{
	char *remedy = FORMAT_ARGUMENTS(format);
	free(error->remedy);
	error->remedy = remedy;
	return error;
}

void error_free(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}
