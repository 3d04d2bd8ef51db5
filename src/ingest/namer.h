/*
 * Names frames on threads of its own, since reading debug information can take seconds and the
 * capture must not wait for that. Each address is looked up once. The calls are for one thread.
 */
#pragma once

#include "base/error.h"
#include "symbols/module.h"

/* What was found out about some frames of one object. */
struct naming {
	object_id object;
	struct symbol_status status;
	bool has_binary;
	VECTOR(struct named_frame) frames;
	VECTOR(struct code_range) code;
	VECTOR(struct source_text) sources;
	/* These are freed with this naming, the last to borrow their texts. */
	struct module *retired;
	object_id removed;
	struct arena arena;
};

struct naming_sink {
	void *context;
	void (*accept)(void *context, const struct naming *naming);
};

struct namer;

/* `search` is borrowed. In the background one thread gives way to the target; else all CPUs work.
 */
MUST_CHECK struct error *namer_start(const struct symbol_search *search, bool in_background,
				     struct namer **namer);
/* Stops at once; what is not named yet stays so. */
void namer_destroy(struct namer *namer);

/*
 * Copies the object and takes over `fd`, which may be -1. `saved` is borrowed. A compilation comes
 * after its assembly.
 */
void namer_add_object(struct namer *namer, const struct code_object *record, int fd,
		      struct saved_code saved);
/* Copies the instructions of a compilation, and has their lines found. */
void namer_add_code(struct namer *namer, object_id object, const struct code_range *code);
/* Has the source file of a method looked for, if it has one. */
void namer_add_source(struct namer *namer, const struct code_object *method);
/* `allowance` is as for module_take_code. With an `id` of 0, the frame has been named before. */
void namer_add_frame(struct namer *namer, frame_id id, struct frame frame, uint64_t allowance);
/* Has a native file closed after the frames so far. Those then earn it no more code. */
void namer_retire(struct namer *namer, object_id id);
/* Has an object freed after the frames so far, if it was added. No more may come. */
void namer_remove_object(struct namer *namer, object_id id);
bool namer_has_object(const struct namer *namer, object_id id);
/* Has the frames added since the last call named. Those of one object give one naming. */
void namer_submit(struct namer *namer);

/* Hands over the namings that are ready. */
void namer_collect(struct namer *namer, struct naming_sink sink);
/* Waits up to `patience_ms` for the last naming. Returns whether it is ready. */
bool namer_wait(struct namer *namer, unsigned patience_ms);

static inline void namer_pointer_deinit(struct namer **namer)
{
	namer_destroy(*namer);
}
