/* What a collector is asked to do. */
#pragma once

#include "base/bytes.h"

/* The numbers are part of the capture stream. */
enum scope_kind {
	SCOPE_LAUNCH,
	SCOPE_ATTACH,
	SCOPE_SYSTEM,
	SCOPE_KIND_COUNT
};

struct plan {
	struct bytes command; /* the program to launch and its arguments, each ending in a NUL */
	const char *engine;   /* NULL for the best one that works */
	uint64_t interval;    /* nanoseconds of CPU time between samples */
	uint64_t duration;    /* nanoseconds; 0 to run until the program ends */
	uint32_t scope;	      /* enum scope_kind */
	uint32_t pid;	      /* with SCOPE_ATTACH, this or `process_name` */
	const char *process_name;
	const char *cgroup;   /* narrows SCOPE_SYSTEM; may be NULL */
	uint64_t stack_limit; /* the most bytes of one stack to copy */
	uint32_t starts_paused;
	uint64_t resume_after; /* nanoseconds; 0 to stay paused */
	uint32_t records_waits;
	uint32_t wants_precise_lines; /* a JIT compiler may be told to record them */
};

enum {
	DEFAULT_STACK_LIMIT = 1 << 20
};

static inline const char *scope_name(enum scope_kind kind)
{
	static const char *const names[SCOPE_KIND_COUNT] = {"launch", "attach", "system"};
	return names[kind];
}
