#include "runtimes/v8/walk.h"

#include "runtimes/v8/frameless.h"

enum {
	/* Below the frame pointer. */
	CONTEXT_SLOT = 8,
	FUNCTION_SLOT = 16,
	BYTECODE_SLOT = 32,
	OFFSET_SLOT = 40,
	LARGEST_BYTECODE = 1 << 20,
};

/* What the engine has not noted is read now, and counts if it has the frame's own bytecode. */
static struct callee find_callee(struct climb *climb)
{
	struct v8_heap *heap = climb->walker->heap;
	const struct script_stack *notes = &climb->snapshot->script;
	uint64_t closure = climb_load(climb, climb->fp - FUNCTION_SLOT);
	if (!v8_is_object(climb_load(climb, climb->fp - CONTEXT_SLOT)) || !v8_is_object(closure))
		return (struct callee){0};
	size_t count = notes->serial == heap->runtime->script_serial ? notes->depth : 0;
	while (climb->next_note < count &&
	       notes->frames[climb->next_note].stack_address < climb->fp)
		climb->next_note++;
	struct script_frame note = {0};
	if (climb->next_note < count &&
	    notes->frames[climb->next_note].stack_address == climb->fp) {
		note = notes->frames[climb->next_note];
	} else {
		note.object = v8_word(heap, closure, heap->layout.release.function_shared);
		note.identity = function_identity(heap, note.object);
		bool is_borne_out =
			note.identity &&
			(identity_is_of_builtin(note.identity)
				 ? !climb->at.compilation &&
					   !is_smi(climb_load(climb, climb->fp - OFFSET_SLOT))
				 : function_has_bytecode(
					   heap, note.object,
					   climb_load(climb, climb->fp - BYTECODE_SLOT)));
		if (!is_borne_out)
			return (struct callee){.is_unknown = true};
	}
	if (identity_is_of_builtin(note.identity))
		return (struct callee){0};
	struct v8_function *function = functions_find(climb->isolate, note.identity, note.object);
	return (struct callee){function, note.object, !function};
}

static void add_frame(struct climb *climb, struct frame frame, bool may_be_handler)
{
	if (climb->walk->depth < climb->walk->capacity)
		climb->walk->frames[climb->walk->depth++] = frame;
	climb->is_below_handler = may_be_handler;
}

static struct frame frame_of_stub(const struct climb *climb, enum v8_stub stub)
{
	static const char *const names[] = {"[regular expression]", "[generated code]"};
	const struct runtime *runtime = climb->walker->heap->runtime;
	object_id *object = &climb->walker->stubs[stub];
	if (!*object)
		*object = runtime->host.add_code(runtime->host.context,
						 &(struct code_object){.kind = OBJECT_STUB,
								       .path = UNNAMED_JIT_MODULE,
								       .function = names[stub],
								       .tier = "stub",
								       .flags = OBJECT_IS_SYSTEM});
	return runtime_frame_of_line(runtime, (struct method_line){*object});
}

static void add_spot(struct climb *climb, bool may_be_handler)
{
	const struct spot *at = &climb->at;
	struct compilation *compilation = at->compilation;
	add_frame(climb,
		  spot_is_builtin(at) ? at->site.frame
		  : compilation && compilation->function
			  ? compilation_frame(climb->isolate, compilation, at->pc, at->is_exact)
			  : frame_of_stub(climb, compilation && !compilation->tier ? STUB_PATTERN
										   : STUB_UNKNOWN),
		  may_be_handler && spot_is_builtin(at));
}

static bool go_to_caller(struct climb *climb, uint64_t slot, uint64_t fp)
{
	struct value pc = frame_state_load(climb->state, slot, WORD);
	if (pc.status != VALUE_KNOWN && slot >= climb->sp)
		climb->walk->end = walk_end_of_missing(climb->state->stack, slot);
	if (pc.status != VALUE_KNOWN || slot < climb->sp ||
	    !climb_find_spot(climb, pc.v, false, &climb->at))
		return false;
	climb->sp = slot + WORD;
	climb->fp = fp;
	return true;
}

static bool leave_frame(struct climb *climb)
{
	return go_to_caller(climb, climb->fp + WORD, climb_load(climb, climb->fp));
}

static bool leave_without_frame(struct climb *climb, uint64_t slot)
{
	add_spot(climb, true);
	return go_to_caller(climb, slot, climb->fp);
}

/* A handler has its place in registers, and saves that in the frame only before a call. */
static bool add_interpreted(struct climb *climb, struct callee callee)
{
	const struct registers *registers = &climb->snapshot->registers;
	uint64_t bytecode = climb_load(climb, climb->fp - BYTECODE_SLOT);
	uint64_t saved = climb_load(climb, climb->fp - OFFSET_SLOT);
	if (!saved || !is_smi(saved) ||
	    !function_read_bytecode(climb->isolate, callee.function, callee.shared, bytecode))
		return false;
	int32_t first = climb->walker->heap->layout.bytecode_header - 1;
	int64_t offset = (int64_t)smi_value(saved) - first;
	if (climb->has_own_registers && climb->walk->depth == climb->is_below_handler &&
	    registers->value[REG_12] == bytecode &&
	    registers->value[REG_9] - first < LARGEST_BYTECODE)
		offset = (int64_t)registers->value[REG_9] - first;
	const struct position_entry *entry =
		vector_floor(&callee.function->positions, offset, offset);
	climb->walk->depth -= climb->is_below_handler;
	add_frame(climb,
		  runtime_frame_of_line(climb->walker->heap->runtime,
					function_line_at(callee.function,
							 entry ? entry->position.character : -1)),
		  false);
	return true;
}

static void add_without_line(struct climb *climb, const struct v8_function *function)
{
	add_frame(climb,
		  runtime_frame_of_line(climb->walker->heap->runtime,
					(struct method_line){function->object}),
		  false);
}

static bool fail(struct climb *climb, enum walk_end end)
{
	climb->walk->end = end;
	return false;
}

/* The frame is a function's, and so the built-in is the interpreter, or has no frame of its own. */
static bool step_from_builtin_in(struct climb *climb, struct callee callee)
{
	uint64_t slot = frameless_search_return(climb, callee);
	if (slot)
		return leave_without_frame(climb, slot);
	if (callee.is_unknown) {
		add_spot(climb, false);
		return fail(climb, WALK_CODE_GONE);
	}
	/* Else its return address is in a register, or the interpreter is setting up the frame. */
	if (!add_interpreted(climb, callee)) {
		add_spot(climb, false);
		add_without_line(climb, callee.function);
	}
	return leave_frame(climb);
}

static bool step_from_builtin(struct climb *climb)
{
	struct callee callee = find_callee(climb);
	if (callee.function || callee.is_unknown)
		return step_from_builtin_in(climb, callee);
	uint64_t slot = climb->at.is_exact ? frameless_builtin_return(climb) : 0;
	if (slot)
		return leave_without_frame(climb, slot);
	uint64_t mark = climb_load(climb, climb->fp - CONTEXT_SLOT);
	add_spot(climb, !mark || mark == 2 * (uint64_t)climb->walker->heap->layout.stub_frame_type);
	return leave_frame(climb);
}

/* It has only its bytecode. Before it has a frame, its closure is still in a register. */
static void find_function_of_baseline(struct climb *climb, struct callee callee)
{
	struct v8_heap *heap = climb->walker->heap;
	struct compilation *compilation = climb->at.compilation;
	uint64_t shared = v8_word(heap, climb->snapshot->registers.value[REG_DI],
				  heap->layout.release.function_shared);
	if (callee.function &&
	    (climb_load(climb, climb->fp - BYTECODE_SLOT) == compilation->bytecode ||
	     function_has_bytecode(heap, callee.shared, compilation->bytecode)))
		compilation->function = callee.function;
	else if (function_has_bytecode(heap, shared, compilation->bytecode))
		compilation->function = functions_find_at(climb->isolate, shared);
}

static bool step_from_function(struct climb *climb)
{
	struct spot *at = &climb->at;
	struct callee callee = find_callee(climb);
	if (at->compilation->is_baseline && !at->compilation->function)
		find_function_of_baseline(climb, callee);
	const struct v8_function *own = at->compilation->function;
	bool is_unfinished = climb->fp - FUNCTION_SLOT < climb->sp;
	bool is_foreign = !is_unfinished && !callee.is_unknown && (!own || own != callee.function);
	bool may_lack_frame = spot_is_before_frame(at) ||
			      (at->is_exact && (is_foreign || spot_is_outside_frame(at)));
	uint64_t slot = may_lack_frame ? frameless_search_return(climb, callee) : 0;
	if (slot)
		return leave_without_frame(climb, slot);
	/* What is known of this address may be of code that has been freed. */
	if (is_foreign && own && callee.function)
		at->compilation =
			v8_compilation_at(climb->isolate, address_of_call(at->pc, !at->is_exact),
					  climb->snapshot->time, true)
				?: at->compilation;
	own = at->compilation->function;
	if (is_unfinished || (own && (callee.is_unknown || own == callee.function)))
		add_spot(climb, false);
	else if (callee.function && !at->is_exact)
		add_without_line(climb, callee.function);
	else
		return fail(climb, callee.is_unknown ? WALK_CODE_GONE : WALK_FRAME_IN_FLUX);
	return leave_frame(climb);
}

/* A regular expression, WebAssembly, or a function's code that has been freed since. */
static bool step_from_other_code(struct climb *climb)
{
	struct callee callee = climb->at.compilation && !climb->at.is_exact ? (struct callee){0}
									    : find_callee(climb);
	uint64_t slot =
		climb->at.is_exact && callee.function ? frameless_search_return(climb, callee) : 0;
	if (slot)
		return leave_without_frame(climb, slot);
	add_spot(climb, false);
	if (!climb->at.compilation && (callee.function || callee.is_unknown))
		return fail(climb, WALK_CODE_GONE);
	return leave_frame(climb);
}

bool v8_walk(struct v8_walker *walker, struct isolate *isolate, const struct code_map *code,
	     const struct snapshot *snapshot, struct frame_state *state, bool is_exact,
	     struct walk *walk)
{
	struct registers *registers = &state->registers;
	struct climb climb = {walker,
			      isolate,
			      code,
			      snapshot,
			      state,
			      walk,
			      registers->value[REG_SP],
			      registers->value[REG_FP],
			      .has_own_registers = is_exact && !walk->depth};
	walk->end = WALK_FRAME_IN_FLUX;
	if (!register_is_known(registers, REG_FP))
		return fail(&climb, WALK_NO_FRAME_POINTER);
	bool goes_on = climb_find_spot(&climb, registers->value[REG_PC], is_exact, &climb.at);
	while (goes_on && climb.at.site.is_managed) {
		const struct compilation *compilation = climb.at.compilation;
		goes_on = spot_is_builtin(&climb.at)	     ? step_from_builtin(&climb)
			  : compilation && compilation->tier ? step_from_function(&climb)
							     : step_from_other_code(&climb);
	}
	*registers = (struct registers){
		{[REG_PC] = climb.at.pc, [REG_SP] = climb.sp, [REG_FP] = climb.fp},
		1U << REG_PC | 1U << REG_SP | 1U << REG_FP};
	return goes_on;
}

void v8_walker_deinit(struct v8_walker *walker)
{
	map_deinit(&walker->return_slots);
	map_deinit(&walker->builtin_returns);
}
