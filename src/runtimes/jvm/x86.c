#include "binary/x86.h"
#include "binary/elf_file.h"
#include "runtimes/jvm/cpu.h"
#include "unwind/lookahead.h"

/* The landmarks of an adapter. */
#define ENTER_COMPILED_CODE BYTES_LITERAL("\x41\xff\xe3") /* jmp r11 */
#define START_PATCHING \
	BYTES_LITERAL("\x4c\x8b\xec\x48\x8b\x04\x24") /* mov r13, rsp; mov rax, [rsp] */
#define END_PATCHING BYTES_LITERAL("\x49\x8b\xe5")    /* mov rsp, r13 */

enum {
	WORD = 8,
	WINDOW_SIZE = 1024,
	LARGEST_ADAPTER = 16 << 10,
	MOVE_SIZE = 3,
	LONGEST_EXIT = 8, /* instructions */
};

struct window {
	struct vm *vm;
	const struct blob *blob;
	uint64_t start;
	struct buffer bytes;
};

static struct bytes fetch(void *context, uint64_t address)
{
	struct window *window = context;
	if (address < window->start || address + X86_LONGEST > window->start + window->bytes.count)
		remote_read_some(window->vm->memory, window->start = address, WINDOW_SIZE,
				 &window->bytes);
	return bytes_of(window->bytes.items + (address - window->start),
			window->bytes.count - (address - window->start));
}

static uint64_t frame_size_at(void *context, uint64_t return_address)
{
	const struct blob *blob = ((struct window *)context)->blob;
	return blob_describes_call(blob, return_address) ? blob->frame_size : 0;
}

static const struct frame_shape *shape_at(struct vm *vm, struct blob *blob, uint64_t pc)
{
	const struct frame_shape *known = map_get_pointer(&blob->shape_by_pc, pc);
	if (known)
		return known;
	struct window window = {vm, blob};
	struct frame_shape shape = lookahead_frame(
		&(struct generated_code){&window, blob->code_start, blob->code_end, fetch,
					 frame_size_at,
					 blob->kind == BLOB_COMPILED ? blob->frame_size : 0},
		pc);
	buffer_deinit(&window.bytes);
	known = arena_copy(&vm->arena, &shape, sizeof(shape));
	map_put_pointer(&blob->shape_by_pc, pc, known);
	return known;
}

static bool find_place(struct climb *climb, const struct frame_shape *shape,
		       struct stack_place place, uint64_t *address)
{
	uint64_t slot;
	*address = place.base == PLACE_FROM_FP ? climb->at.fp : climb->at.sp;
	if (place.base >= PLACE_FROM_LINK &&
	    !(find_place(climb, shape, shape->links[place.base - PLACE_FROM_LINK], &slot) &&
	      climb_load(climb, slot, address)))
		return false;
	*address += (int64_t)place.offset;
	return place.base && (place.base != PLACE_FROM_FP || climb->at.has_fp);
}

static bool step_by(struct climb *climb, struct frame_shape shape)
{
	struct position caller = climb->at;
	uint64_t slot, saved;
	if (!find_place(climb, &shape, shape.return_address, &slot) ||
	    !climb_load(climb, slot, &caller.pc))
		return false;
	caller.sp = slot + WORD;
	if (shape.saved_frame_pointer.base)
		caller.has_fp = find_place(climb, &shape, shape.saved_frame_pointer, &saved) &&
				climb_load(climb, saved, &caller.fp);
	return climb_to(climb, caller, blob_is_method(climb->at.blob));
}

static bool step_by_size(struct climb *climb)
{
	int32_t size = (int32_t)climb->at.blob->frame_size;
	return size >= 2 * WORD &&
	       step_by(climb, (struct frame_shape){{size - WORD, PLACE_FROM_SP},
						   {size - 2 * WORD, PLACE_FROM_SP}});
}

/* The end of the blob if it is not there. */
static uint64_t find_landmark(const struct blob *blob, struct bytes code, struct bytes landmark)
{
	const uint8_t *found =
		code.size ? memmem(code.data, code.size, landmark.data, landmark.size) : NULL;
	return found ? blob->code_start + (found - code.data) : blob->code_end;
}

/*
 * The first half leads from the interpreter, whose frames need no stack pointer. The second leads
 * to it: it may have the call patched, and then makes room for the arguments.
 */
static bool step_from_adapter(struct climb *climb)
{
	const struct blob *blob = climb->at.blob;
	AUTO(buffer) struct buffer buffer = {0};
	struct bytes code = remote_read_some(
		climb->vm->memory, blob->code_start,
		MIN(blob->code_end - blob->code_start, (uint64_t)LARGEST_ADAPTER), &buffer);
	uint64_t pc = climb->at.pc, sp = climb->at.sp, r13 = climb_register(climb, REG_13);
	uint64_t patching = find_landmark(blob, code, START_PATCHING),
		 patched = find_landmark(blob, code, END_PATCHING) + MOVE_SIZE;
	struct position by_register = climb->at;
	by_register.pc = climb_register(climb, REG_AX);
	if (pc <= find_landmark(blob, code, ENTER_COMPILED_CODE))
		return climb_through(climb, sp, sp + WORD, true) ||
		       climb_to(climb, by_register, true);
	if (pc <= patching || pc == patched)
		return climb_through(climb, sp, sp + WORD, true);
	if (pc < patched)
		return climb_through(climb, r13, r13 + WORD, true);
	/* Until Java 20, the return address is popped before r13 is set. */
	by_register.sp = pc == patched + 1 ? sp : r13;
	return climb_through(climb, sp, by_register.sp, true) || climb_to(climb, by_register, true);
}

static bool step_from_blob(struct climb *climb)
{
	struct blob *blob = climb->at.blob;
	uint64_t pc = climb->at.pc;
	if (blob->kind == BLOB_ADAPTER)
		return step_from_adapter(climb);
	if (!climb->is_exact && blob_describes_call(blob, pc))
		return step_by_size(climb);
	/* What a stub does after a call is no guide where that call replaces its frame, or throws.
	 */
	if (!climb->is_exact && blob->kind == BLOB_STUB && step_by_size(climb))
		return true;
	struct frame_shape shape = *shape_at(climb->vm, blob, pc);
	if (step_by(climb, shape) || step_by_size(climb))
		return true;
	/* A stub without a frame may pop its return address on its way out. */
	shape.return_address.offset -= WORD;
	return !blob->frame_size && shape.return_address.offset >= 0 && step_by(climb, shape);
}

/* Until the frame has its links, r13 has the caller's stack pointer. */
static bool step_from_entry(struct climb *climb, uint64_t frame_start)
{
	struct position caller = climb->at;
	uint64_t slot = caller.sp;
	if (caller.pc > frame_start) {
		caller.has_fp = climb_load(climb, slot, &caller.fp);
		slot += WORD;
	}
	caller.sp = climb_register(climb, REG_13) ?: slot + WORD;
	/* The return address waits in rax while the locals are pushed. */
	if (!climb_load(climb, slot, &caller.pc) ||
	    !runtime_has_code_at(climb->vm->runtime, (struct run_addr){caller.pc}))
		caller.pc = climb_register(climb, REG_AX);
	return climb_to(climb, caller, true);
}

/* After `leave`, a return pops its address, sets the stack pointer from a register, and jumps. */
static bool is_leaving(struct climb *climb, struct bytes code, struct position *caller)
{
	bool will_pop = false, will_set_sp = false;
	size_t offset = 0;
	for (int count = 0; count < LONGEST_EXIT && offset < code.size; count++) {
		struct x86_instruction next = x86_decode(bytes_after(code, offset));
		if (x86_is_indirect_jump(next) &&
		    (next.operand == X86_13 || next.operand == X86_DI)) {
			bool is_native = next.operand == X86_DI;
			*caller = climb->at;
			caller->pc = climb_register(climb, is_native ? REG_DI : REG_13);
			caller->sp = will_set_sp
					     ? climb_register(climb, is_native ? REG_11 : REG_BX)
					     : caller->sp;
			return !will_pop || climb_load(climb, climb->at.sp, &caller->pc);
		}
		if (next.opcode == 0xc9 || x86_is_call(next) || x86_is_direct_jump(next) ||
		    x86_is_indirect_jump(next))
			break;
		will_pop |= x86_is_pop(next);
		will_set_sp |= next.opcode == 0x8b && next.reg == X86_SP;
		offset += next.size;
	}
	return false;
}

static struct branch read_branch(struct bytes code)
{
	struct x86_instruction instruction = x86_decode(code);
	bool is_call = x86_is_direct_call(instruction);
	return (struct branch){instruction.size ?: 1,
			       is_call || x86_is_direct_jump(instruction) ||
				       x86_is_conditional_jump(instruction),
			       is_call, instruction.size + instruction.immediate};
}

const struct jvm_cpu jvm_on_x86 = {
	.elf_machine = EM_X86_64,
	.method = REG_BX,
	.bytecode_pointer = REG_13,
	.thread = REG_15,
	.bytecode_pointer_slot = -8,
	.frame_start = "\x55\x48\x8b\xec\x41\x55", /* push rbp; mov rbp, rsp; push r13 */
	.ends_with_call = x86_ends_with_call,
	.read_branch = read_branch,
	.step_from_blob = step_from_blob,
	.step_from_entry = step_from_entry,
	.is_leaving = is_leaving,
};
