/* The one error type. Libraries return it, NULL meaning success; only a main() prints it. */
#pragma once

#include "base/macros.h"

enum error_kind {
	ERROR_FAILURE,
	ERROR_USAGE,
	ERROR_PROGRAM_NOT_FOUND,
	ERROR_PROGRAM_NOT_RUNNABLE,
};

struct error {
	enum error_kind kind;
	char *message;
	char *remedy; /* NULL if there is nothing to suggest */
};

#define ERROR_RESULT MUST_CHECK __attribute__((returns_nonnull)) struct error *

ERROR_RESULT error_new(const char *format, ...) PRINTF_LIKE(1, 2);
ERROR_RESULT error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* Appends the system's words for errno value `code`. */
ERROR_RESULT error_os(int code, const char *format, ...) PRINTF_LIKE(2, 3);
/* Sets the remedy and returns `error`. */
ERROR_RESULT error_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_free(struct error *error);

enum {
	STATUS_OWN_FAILURE = 125
};

/* For a command that otherwise exits as the program that it runs. */
static inline int error_status_beside_program(const struct error *error)
{
	return error->kind == ERROR_PROGRAM_NOT_FOUND	   ? 127
	       : error->kind == ERROR_PROGRAM_NOT_RUNNABLE ? 126
							   : STATUS_OWN_FAILURE;
}

/* Keeps the first of two errors, either of which may be NULL. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);

#define TRY(call)                                 \
	do {                                      \
		struct error *try_error = (call); \
		if (try_error)                    \
			return try_error;         \
	} while (0)
