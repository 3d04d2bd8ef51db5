/* The texts that a program annotates with, each kept once and for good. */
#pragma once

#include "agent/thread.h"

/* ITT's two structures, as the inline code of a program reads them. */
struct itt_string {
	const char *text, *wide_text;
	int spare;
	struct name *name;
	struct itt_string *next;
};

struct itt_domain {
	int is_enabled;
	const char *text, *wide_text;
	int spare;
	struct name *name;
	struct itt_domain *next;
};

/* A text, or else the name of a task inside others. */
struct name {
	struct name *next, *outer, *inner;
	uint32_t id, link_id; /* the second is of the link that has heard of it */
	int64_t untold_steps; /* of a counter */
	struct itt_string string;
	struct itt_domain domain;
	size_t size;
	char text[];
};

enum {
	LONGEST_NAME = 1024
};

/* Past a limit, new texts all get one name. A long one is cut. */
struct name *name_of_bytes(struct bytes text);
struct name *name_of_text(const char *text);
/* `outer` may be NULL. NULL past the limit. */
struct name *name_inside(struct name *outer, struct name *inner);
struct name *name_with_id(uint32_t id);
uint32_t name_announce(const struct agent_thread *thread, struct name *name);

/* The id under which the collector knows it; 0 if it could not be told. */
static inline uint32_t name_id(const struct agent_thread *thread, struct name *name)
{
	return SHARED_LOAD(name->link_id) == agent_link.id ? name->id : name_announce(thread, name);
}
