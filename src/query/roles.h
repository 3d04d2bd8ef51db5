/* Whether a thread worked for the program or for its runtime. */
#pragma once

#include "base/vector.h"
#include "model/records.h"

struct profile;

/* .NET compiles and collects garbage on the program's own threads. */
struct role_span {
	uint64_t start, end;
	enum thread_role role;
};

/* In order of time. */
typedef VECTOR(struct role_span) role_span_list;

/* Gives the profile's threads their spans. */
void roles_read(struct profile *profile);
/* Never THREAD_OF_RUNTIME_OR_GC. `stack` is the thread's at that instant, or 0. */
enum thread_role role_at(const struct profile *profile, thread_id id, uint64_t instant,
			 stack_id stack);
/* If not, role_at() is always the role of the thread. */
bool role_varies(const struct profile *profile, thread_id id);
/* Of a thread that works for the runtime alone, and that no pause makes the program wait for. */
bool is_housekeeper(const struct profile *profile, thread_id id);
