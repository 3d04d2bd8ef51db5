/* What a stack's innermost frames say of it. Each answer is worked out when it is first wanted. */
#pragma once

#include "query/known_frames.h"
#include "query/profile.h"

enum cpu_use {
	CPU_EFFECTIVE = 1,
	CPU_OVERHEAD,
	CPU_SPIN,
};

MUST_CHECK struct error *stack_traits_create(const struct profile *profile,
					     struct stack_traits **traits);
void stack_traits_destroy(struct stack_traits *traits);

struct frame_meaning function_meaning(const struct profile *profile, uint32_t function);
enum cpu_use stack_cpu_use(const struct profile *profile, stack_id stack);
/* After this, several threads may ask for those at once. */
void stack_cpu_uses_learn(const struct profile *profile);
/* THREAD_OF_APPLICATION, unless its frames show that it compiles or collects garbage. */
enum thread_role stack_work(const struct profile *profile, stack_id stack);
bool some_stack_works_for_runtime(const struct profile *profile);

struct wait_kind {
	enum sync_kind kind;
	bool is_on_own_futex; /* which a runtime has for the thread, whatever it waits for */
};

/* `hint` is what the system call told. */
struct wait_kind stack_wait_kind(const struct profile *profile, stack_id stack,
				 enum sync_kind hint);
/* The function that a person would hold to account: the innermost that is the user's own. */
uint32_t stack_owner(const struct profile *profile, stack_id stack);
/* The innermost place of that function. */
struct place stack_owner_place(const struct profile *profile, stack_id stack);
/* Whether it passes through a device's runtime or driver. */
bool stack_is_in_driver(const struct profile *profile, stack_id stack);
/* In a library's loop for that, or in a runtime's own on a thread that is in no method. */
bool stack_awaits_work(const struct profile *profile, stack_id stack, enum sync_kind hint);
