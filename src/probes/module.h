/*
 * probes/ plans how to get a probe to the start of each function of an x86-64 file: which of its
 * first instructions move to a trampoline, and what takes their place. It only reads the file, and
 * belongs to one thread. Whatever it is not sure of it refuses, with a reason.
 */
#pragma once

#include "base/buffer.h"
#include "binary/x86.h"
#include "model/agent_protocol.h"
#include "unwind/table.h"

enum {
	JUMP_SIZE = 5,
	SHORT_JUMP_SIZE = 2,
	LARGEST_WINDOW = 64,
	MOST_LOOPS = 4,
};

/* The first bytes of a function, whose instructions move. Jumps take the room that this frees. */
struct window {
	uint8_t size;	   /* 0 if there is none */
	uint8_t head_size; /* of the jump that replaces them */
	/* Next come jumps to moved instructions, for short branches; then those of neighbours. */
	uint8_t loop_count, lent_count;
	uint8_t loop_offsets[MOST_LOOPS];
	uint8_t borrowed_place; /* with a short head: which of the lender's it leads to */
	uint32_t lender;	/* an index */
};

struct probed_function {
	struct image_range range;
	const char *name; /* NULL if the file has none */
	enum probe_kind kind;
	bool is_fragment; /* such as a function's cold part; it is not called */
	bool is_landmark, is_chosen;
	bool is_called, is_jumped_to, is_branched_to, jumps_into_another, uses_red_zone;
	const char *refusal; /* why it has no probe */
	const char *caveat;  /* why its calls are only counted */
	struct window window;
};

enum branch_kind {
	BRANCH_SHORT,
	BRANCH_LONG,
	BRANCH_FIXED, /* a call, a table's entry, or an address that is taken */
};

/* One that leads to the first bytes of a function, and is no way to call that. */
struct branch {
	uint64_t target, source;
	uint8_t size, kind;
};

struct probed_module {
	struct unwind_table *table; /* borrowed */
	struct image_range code, image;
	uint64_t code_offset;			  /* in the file */
	struct buffer bytes;			  /* of `code` */
	VECTOR(struct probed_function) functions; /* in order of address */
	VECTOR(struct branch) branches;		  /* in order of target */
	bool is_static, throws;
	struct image_addr unwinder[UNWINDER_FUNCTION_COUNT];
	const char *refusal; /* why none of its functions is traced */
};

struct function_choice {
	void *context;
	/* NULL for a module that is not traced: then only its landmarks get probes. */
	bool (*is_chosen)(void *context, const char *symbol);
};

void probed_module_init(struct probed_module *module, struct unwind_table *table,
			struct function_choice choice);
void probed_module_deinit(struct probed_module *module);

static inline struct x86_instruction module_decode(const struct probed_module *module,
						   uint64_t address, uint64_t end)
{
	return x86_decode(bytes_up_to(
		bytes_after(buffer_bytes(&module->bytes), address - module->code.start.v),
		end - address));
}

/* Those from `start` on and before `end`. */
#define branches_each(item, module, start, end)                                            \
	for (const struct branch *                                                         \
		     item##_before = vector_floor(&(module)->branches, target, (start)-1), \
		    *item = item##_before ? item##_before + 1 : (module)->branches.items;  \
	     item && item < (module)->branches.items + (module)->branches.count &&         \
	     item->target < (end);                                                         \
	     item++)

static inline bool is_short_branch(struct x86_instruction instruction)
{
	return instruction.opcode == 0xeb || instruction.opcode >> 4 == 0x7 ||
	       instruction.opcode >> 2 == 0xe0 >> 2;
}

static inline bool is_direct_branch(struct x86_instruction instruction)
{
	return is_short_branch(instruction) || x86_is_direct_jump(instruction) ||
	       x86_is_conditional_jump(instruction);
}

/* The steps of probed_module_init, in their order. */
void module_list_functions(struct probed_module *module);
void module_scan_code(struct probed_module *module);
void module_place_windows(struct probed_module *module);
