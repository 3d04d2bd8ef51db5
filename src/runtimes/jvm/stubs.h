/* Names generated code that is no method. */
#pragma once

#include "runtimes/jvm/blobs.h"

struct stub_range {
	uint64_t start, end;
	const char *name;
};

/* Zeroed but for its vm, it is empty. */
struct stubs {
	struct vm *vm;
	VECTOR(struct stub_range) ranges;
	uint64_t newest_entry, read_at;
	struct interner names;
	VECTOR(object_id) objects; /* by name */
};

/* That of its blob, unless the JVM lists the routines in it. It lives as long as the vm. */
const char *stubs_name(struct stubs *stubs, const struct blob *blob, uint64_t pc);
struct frame stubs_frame(struct stubs *stubs, const struct blob *blob, uint64_t pc);
void stubs_deinit(struct stubs *stubs);
