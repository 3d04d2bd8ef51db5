/*
 * symbols/ says what an address means: names, inlining, lines, source text and instructions.
 *
 * A module is all that can be found out about one code object. Opening one never fails: what is
 * missing shows in its status. It belongs to one thread at a time, whose stack must be large enough
 * for demangle.h. The texts that it returns live, and do not change, until it is closed.
 */
#pragma once

#include "base/buffer.h"
#include "model/names.h"
#include "model/records.h"
#include "symbols/search.h"

struct module;

/* Code saved in a result, sorted by address. It stands in for a binary that is gone. */
struct saved_code {
	const struct code_range *items;
	size_t count;
};

/* NULL if no range holds `address`. */
static inline const struct code_range *saved_code_at(struct saved_code saved,
						     struct image_addr address)
{
	const struct code_range *range = vector_floor(&saved, start.v, address.v);
	return range && address.v - range->start.v < range->code.size ? range : NULL;
}

/* Takes over `fd`; with -1, the file is searched for. Borrows the other arguments. */
struct module *module_open(const struct code_object *object, int fd,
			   const struct symbol_search *search, struct saved_code saved);
/* Of an OBJECT_JIT_OF_IL. It borrows the module of its assembly, which is NULL if it has none. */
struct module *module_open_compilation(const struct code_object *object,
				       const struct module *assembly,
				       const struct symbol_search *search);
/* Gives a compilation its instructions, which it borrows. */
void module_set_code(struct module *module, struct saved_code saved);
void module_close(struct module *module);

struct symbol_status module_status(const struct module *module);
bool module_has_binary(const struct module *module);

/* Sets at least one location, and each has a function name. The arrays go in `arena`. */
void module_locate(struct module *module, struct image_addr address, struct arena *arena,
		   struct named_frame *frame);
/* Describes the code at `address` that is to be kept (code_picker.h). False if none is new. */
bool module_take_code(struct module *module, struct image_addr address, uint64_t allowance,
		      struct arena *arena, struct code_range *range);
/* Looks for the text of a file that one of the module's locations names. */
bool module_read_source(struct module *module, const char *path, struct arena *arena,
			struct source_text *source);
