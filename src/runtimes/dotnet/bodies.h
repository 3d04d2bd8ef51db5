/* The code in no file that samples have met. Each piece is an object, named once that is possible.
 */
#pragma once

#include "runtimes/dotnet/catalogue.h"
#include "runtimes/dotnet/code_header.h"
#include "runtimes/runtime.h"
#include "unwind/win64.h"

struct body {
	/* Without a header, this has no parts, and is one address unless the runtime told of more.
	 */
	struct code_header header;
	object_id object;
	struct bytes code; /* with a little on either side; empty if it could not be read */
	uint64_t first_sampled, read_at, checked_in;
	uint64_t name_hash; /* of a dynamic method, if it is known */
	bool has_predecessor, is_replaced;
	bool is_described, is_permanent, is_dynamic, is_method, is_listed;
	uint64_t allowance;
};

struct placed_body {
	uint64_t start;
	struct body *body;
};

struct bodies {
	struct runtime *runtime;
	const struct catalogue *catalogue;
	uint64_t batch; /* the caller counts it up, and then what may be freed is checked again */
	size_t name_offset; /* in a dynamic method's descriptor; 0 until it has been seen there */
	size_t headers_found;
	/* By whether a header has had the method that the runtime told of. */
	bool is_layout_confirmed, is_layout_doubted;
	struct arena arena;
	VECTOR(struct placed_body) by_address;
	VECTOR(struct body *) undescribed, to_list;
	struct map rule_by_place;
	struct interner rules;
};

struct code_site bodies_locate(struct bodies *bodies, const struct snapshot *snapshot,
			       struct run_addr pc, bool is_exact, struct run_addr floor);
/* What a body is called until the runtime tells of it. The name goes in `name`. */
struct code_object body_as_unnamed(const struct body *body, struct buffer *name);
/* Forgets what the compilation has replaced. */
void bodies_hear_of(struct bodies *bodies, const struct compilation *compilation);
void bodies_deinit(struct bodies *bodies);

static inline bool bodies_distrust_layout(const struct bodies *bodies)
{
	return bodies->is_layout_doubted && !bodies->is_layout_confirmed;
}

static inline struct bytes body_instructions(const struct body *body)
{
	return bytes_up_to(bytes_after(body->code, CODE_BEFORE), body->header.size);
}
