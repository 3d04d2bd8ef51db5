/* What a stack's innermost frames say of it. Each answer is worked out when it is first wanted. */
#pragma once

#include "query/profile.h"

enum cpu_use {
	CPU_EFFECTIVE = 1,
	CPU_OVERHEAD,
	CPU_SPIN,
};

MUST_CHECK struct error *stack_traits_create(const struct profile *profile,
					     struct stack_traits **traits);
void stack_traits_destroy(struct stack_traits *traits);

enum cpu_use stack_cpu_use(const struct profile *profile, stack_id stack);
/* `hint` is what the system call told. */
enum sync_kind stack_sync_kind(const struct profile *profile, stack_id stack, enum sync_kind hint);
/* The function that a person would hold to account: the innermost that is the user's own. */
uint32_t stack_owner(const struct profile *profile, stack_id stack);
