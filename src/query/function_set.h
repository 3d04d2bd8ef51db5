/* Finds the functions that a user means by a name. Overloads share a name, so there may be several.
 */
#pragma once

#include "base/buffer.h"
#include "query/profile.h"

struct function_set {
	const char *name; /* in full */
	const bool *has;  /* by function id */
};

/* The namespace, the class and template arguments may be left out, where that leaves no doubt. */
MUST_CHECK struct error *function_set_named(const struct profile *profile, const char *typed,
					    struct arena *arena, struct function_set *set);
struct function_set function_set_of_one(const struct profile *profile, uint32_t function,
					struct arena *arena);

/* Appends `name` with `filler` in place of template arguments nested deeper than `levels`. */
void put_name_without_arguments(struct buffer *out, const char *name, int levels,
				const char *filler);
