/* The operations that a selection lets through, one by one. */
#pragma once

#include "query/devices/use.h"

typedef VECTOR(const struct operation *) operation_list;

/* Each counts whole, in the range of time in which it starts. */
MUST_CHECK struct error *selection_list_operations(const struct selection *selection,
						   operation_list *list);
/* Where the user's own code made the call. */
struct place operation_issuer(const struct profile *profile, const struct operation *operation);
