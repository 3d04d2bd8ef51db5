/* Finds room for the jump at the start of each function. */
#include "probes/windows.h"

enum {
	OPCODE_BEGIN_TRANSACTION = 0xc7,
	MOST_LENT = 8,
};

static bool is_padding(struct x86_instruction instruction)
{
	return instruction.opcode == 0x90 || instruction.opcode == 0xcc ||
	       instruction.opcode == (X86_ESCAPE | 0x1f);
}

static bool can_move(struct x86_instruction instruction)
{
	/* A call's return address goes on the stack before its operand is read. */
	bool calls_by_stack =
		x86_is_call(instruction) && (instruction.base == X86_SP || instruction.has_index);
	return instruction.opcode >> 2 != 0xe0 >> 2 && !calls_by_stack &&
	       !(instruction.opcode == OPCODE_BEGIN_TRANSACTION && instruction.reg % 8 == 7);
}

/* Sets a bit of `starts` for each instruction. Returns why not, or NULL. */
static const char *cover(const struct probed_module *module, const struct probed_function *function,
			 size_t needed, struct window *window, uint64_t *starts)
{
	uint64_t start = function->range.start.v;
	uint64_t limit = function < vector_last(&module->functions)
				 ? MIN(function[1].range.start.v, module->code.end.v)
				 : module->code.end.v;
	*starts = 0;
	for (window->size = 0; window->size < needed;) {
		uint64_t address = start + window->size;
		struct x86_instruction instruction = module_decode(module, address, limit);
		if (!instruction.size || needed > LARGEST_WINDOW ||
		    (address >= function->range.end.v && !is_padding(instruction)))
			return window->loop_count
				       ? "a loop leads back into its first bytes"
				       : "it is too short for a jump, and there is no room near it";
		*starts |= UINT64_C(1) << window->size;
		window->size += instruction.size;
		if (!can_move(instruction) || (x86_is_call(instruction) && window->size < needed))
			return window->loop_count ? "a loop leads back into its first bytes"
						  : "its first instructions cannot be moved";
	}
	return NULL;
}

static const char *list_loops(const struct probed_module *module, uint64_t start, uint64_t starts,
			      struct window *window)
{
	window->loop_count = 0;
	branches_each(branch, module, start, start + window->size)
	{
		uint64_t offset = branch->target - start;
		if (branch->kind == BRANCH_FIXED || offset >= LARGEST_WINDOW ||
		    !(starts >> offset & 1))
			return "other code leads into its first bytes";
		if (branch->kind != BRANCH_SHORT || branch->source < start + window->size)
			continue;
		if (!window->loop_count || window->loop_offsets[window->loop_count - 1] != offset) {
			if (window->loop_count == MOST_LOOPS)
				return "a loop leads back into its first bytes";
			window->loop_offsets[window->loop_count++] = offset;
		}
		if (!reaches_shortly(branch->source + branch->size,
				     start + window_place(window, window->loop_count - 1)))
			return "a loop leads back into its first bytes";
	}
	return NULL;
}

/* A wider window may take in the targets of more branches, which then need room too. */
static const char *fit(const struct probed_module *module, const struct probed_function *function,
		       struct window *window)
{
	for (size_t needed = window_place(window, window->lent_count);;) {
		uint64_t starts;
		const char *refusal =
			cover(module, function, needed, window, &starts)
				?: list_loops(module, function->range.start.v, starts, window);
		needed = window_place(window, window->loop_count + window->lent_count);
		if (refusal || needed <= window->size)
			return refusal;
		needed = window->size + 1;
	}
}

/* A lender's places count from the end of its jump, after its loops; lending must move none. */
static bool borrow_from(const struct probed_module *module, struct probed_function *lender,
			const struct probed_function *function, struct window *window)
{
	struct window wider = {.head_size = JUMP_SIZE, .lent_count = lender->window.lent_count + 1};
	if (lender->window.head_size != JUMP_SIZE || wider.lent_count > MOST_LENT ||
	    fit(module, lender, &wider) ||
	    (lender->window.lent_count && wider.loop_count != lender->window.loop_count))
		return false;
	window->borrowed_place = wider.loop_count + lender->window.lent_count;
	window->lender = lender - module->functions.items;
	if (!reaches_shortly(function->range.start.v + SHORT_JUMP_SIZE,
			     lender->range.start.v + window_place(&wider, window->borrowed_place)))
		return false;
	lender->window = wider;
	return true;
}

static bool borrow_room(struct probed_module *module, struct probed_function *function)
{
	struct window window = {.head_size = SHORT_JUMP_SIZE};
	if (fit(module, function, &window))
		return false;
	uint64_t start = function->range.start.v;
	struct probed_function *lender = function;
	while (lender > module->functions.items &&
	       start - lender[-1].range.start.v < INT8_MAX + LARGEST_WINDOW)
		lender--;
	for (;
	     lender <= vector_last(&module->functions) && lender->range.start.v < start + INT8_MAX;
	     lender++) {
		/* One that is not traced lends too, and its trampoline then has no probe. */
		if (!lender->window.size && !lender->is_fragment && !lender->is_chosen &&
		    !lender->is_landmark && !lender->refusal)
			lender->window.head_size = JUMP_SIZE;
		if (borrow_from(module, lender, function, &window)) {
			function->window = window;
			return true;
		}
	}
	return false;
}

void module_place_windows(struct probed_module *module)
{
	AUTO_VECTOR VECTOR(struct probed_function *) cramped = {0};
	vector_each(function, &module->functions) {
		struct window window = {.head_size = JUMP_SIZE};
		if ((!function->is_chosen && !function->is_landmark) || function->refusal)
			continue;
		function->refusal = fit(module, function, &window);
		if (function->refusal)
			vector_push(&cramped, function);
		else
			function->window = window;
	}
	vector_each(function, &cramped)
		if (borrow_room(module, *function))
			(*function)->refusal = NULL;
}
