/* The code cache: which piece of generated code, or blob, holds an address. */
#pragma once

#include "runtimes/jvm/vm.h"

enum blob_kind {
	BLOB_STUB,
	BLOB_ADAPTER, /* between interpreted and compiled calls */
	BLOB_COMPILED,
	BLOB_NATIVE_WRAPPER,
};

/* HotSpot's PcDesc: it describes the code before its offset. */
struct described_pc {
	uint32_t offset, scope;
};

/* What each frame of a walk reads comes first, since few blobs stay in the cache. */
struct blob {
	enum blob_kind kind;
	object_id object; /* 0 until the host has been told of it */
	uint64_t address, code_start, code_end;
	uint64_t frame_size; /* in bytes, with the return address; may be 0 */
	uint64_t checked_at;
	uint64_t sure_from;	/* a sample before this may be of the blob that had its place */
	uint64_t familiar_call; /* the one that it was last found by */
	uint64_t deopt_handlers[2];
	uint64_t allowance;
	uint32_t compile_id;
	uint32_t heap_changes; /* as it was before the blob was last seen to be alive */
	bool is_gone, is_listed;

	const char *name;
	uint64_t identity;
	struct map shape_by_pc; /* frame shapes on x86-64, and rules on ARM64 */
	struct map other_calls; /* return addresses that it does not describe */

	/* Of a method's. */
	uint64_t method, scopes, metadata;
	uint64_t own_stubs; /* where they start, after its code */
	uint64_t original_pc_at;
	uint32_t level, safepoints;
	VECTOR(struct described_pc) pcs;
};

struct code_heap {
	uint64_t start, end, segment_map;
	uint32_t segment_shift;
	uint64_t highest_blob; /* that a fresh sample has met */
	uint64_t address;      /* of HotSpot's object for it */
	/* That object and the count of compilations, as last read, and how often they changed. */
	struct buffer object;
	uint64_t compiles, read_at;
	uint32_t changes;
};

struct blobs {
	struct vm *vm;
	VECTOR(struct code_heap) heaps;
	VECTOR(struct blob *) all; /* also those that are gone, which a walk may still add to */
	struct map by_segment, by_address;
	struct map by_familiar_call; /* a return address that is described, and has its frame */
	struct buffer scratch;
	uint64_t compile_counter; /* its address, or 0 */
	uint64_t compiles, compiles_read_at;
	uint32_t newest_compile_id; /* that a fresh sample has met */
};

/* Sets the runtime's range of code. */
void blobs_init(struct blobs *blobs, struct vm *vm);
void blobs_deinit(struct blobs *blobs);
/*
 * The blob that the sample means by `pc`; NULL if there is none, or there is doubt. It lives as
 * long as the vm. If `is_call` and it describes a call that ends there, it is trusted for a while.
 */
struct blob *blobs_find(struct blobs *blobs, uint64_t pc, bool is_call);
/* Whether it has not been freed, so that what was just read of it is true. */
bool blob_is_alive(struct blobs *blobs, const struct blob *blob);
/* The description of the instruction at `pc`, or NULL. */
const struct described_pc *blob_description(const struct blob *blob, uint64_t pc);
bool blob_describes_call(const struct blob *blob, uint64_t return_address);

static inline bool blob_is_method(const struct blob *blob)
{
	return blob->kind >= BLOB_COMPILED;
}
