#include "unwind/lookahead.h"

#include "base/map.h"
#include "base/vector.h"
#include "unwind/x86.h"

enum {
	MOST_INSTRUCTIONS = 20000,
	WORD = 8
};

struct course {
	uint64_t pc;
	struct stack_place sp, fp;	/* their values */
	struct stack_place fp_from;	/* where the frame pointer was popped from, if it was */
	struct stack_place first_fp_at; /* where the one at the start was stored, if it was */
};

enum outcome {
	GOES_ON,
	DEAD_END,
	TAIL_CALL,
	RETURNS
};

static const struct stack_place first_fp = {0, true, true};

static struct stack_place moved(struct stack_place place, int64_t distance)
{
	place.offset = (int32_t)((uint64_t)place.offset + distance);
	return place;
}

static bool is_same_place(struct stack_place a, struct stack_place b)
{
	return a.is_known && b.is_known && a.offset == b.offset &&
	       a.is_from_frame_pointer == b.is_from_frame_pointer;
}

static void store_frame_pointer(struct course *course, struct stack_place slot)
{
	if (!course->first_fp_at.is_known && is_same_place(course->fp, first_fp))
		course->first_fp_at = slot;
}

static void pop_frame_pointer(struct course *course)
{
	bool is_restored = is_same_place(course->sp, course->first_fp_at);
	course->fp = is_restored ? first_fp : (struct stack_place){0};
	course->fp_from = is_restored ? (struct stack_place){0} : course->sp;
	course->sp = moved(course->sp, WORD);
}

static struct stack_place value_of(const struct course *course, uint8_t number)
{
	return number == X86_SP	  ? course->sp
	       : number == X86_FP ? course->fp
				  : (struct stack_place){0};
}

/* Other writes to the frame pointer are those of code that has saved it, and will pop it. */
static void assign(struct course *course, uint8_t number, struct stack_place value)
{
	if (number == X86_SP)
		course->sp = value;
	else if (number == X86_FP && value.is_known)
		course->fp = value;
}

static void follow_arithmetic(struct course *course, struct x86_instruction instruction)
{
	enum {
		ADD = 0,
		SUBTRACT = 5,
		COMPARISON = 7
	};
	const struct stack_place unknown = {0};
	switch (instruction.opcode) {
	case 0x81:
	case 0x83:
		if (instruction.operand != X86_SP || instruction.reg % 8 == COMPARISON)
			break;
		course->sp = instruction.reg % 8 == ADD ? moved(course->sp, instruction.immediate)
			     : instruction.reg % 8 == SUBTRACT
				     ? moved(course->sp, -instruction.immediate)
				     : unknown;
		break;
	case 0x8d: /* lea */
		assign(course, instruction.reg,
		       moved(value_of(course, instruction.base), instruction.displacement));
		break;
	case 0x8b: /* mov, in its two directions */
		assign(course, instruction.reg, value_of(course, instruction.operand));
		break;
	case 0x89:
		assign(course, instruction.operand, value_of(course, instruction.reg));
		if (instruction.reg == X86_FP && instruction.base == X86_SP)
			store_frame_pointer(course, moved(course->sp, instruction.displacement));
		break;
	case 0x03: /* add and sub, in theirs */
	case 0x2b:
		assign(course, instruction.reg, unknown);
		break;
	case 0x01:
	case 0x29:
		assign(course, instruction.operand, unknown);
		break;
	default:
		break;
	}
}

static void follow_stack(struct course *course, struct x86_instruction instruction)
{
	uint16_t opcode = instruction.opcode;
	if (x86_is_push(instruction) || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	    (opcode == 0xff && instruction.reg % 8 == 6)) {
		course->sp = moved(course->sp, -WORD);
		if (x86_is_push(instruction) && instruction.reg == X86_FP)
			store_frame_pointer(course, course->sp);
	} else if (opcode == 0xc9) { /* leave */
		course->sp = course->fp;
		pop_frame_pointer(course);
	} else if (x86_is_pop(instruction) && instruction.reg == X86_FP) {
		pop_frame_pointer(course);
	} else if (x86_is_pop(instruction) || opcode == 0x8f || opcode == 0x9d) {
		course->sp = moved(course->sp, WORD);
	} else if (instruction.is_wide) {
		follow_arithmetic(course, instruction);
	}
}

static bool is_inside(const struct generated_code *code, uint64_t address)
{
	return address >= code->start && address < code->end;
}

static bool is_trap(struct x86_instruction instruction)
{
	return instruction.opcode == 0xcc || instruction.opcode == 0xf4 ||
	       instruction.opcode == (X86_ESCAPE | 0x0b);
}

/* Sets `branch` if the instruction may also go there. */
static enum outcome follow(const struct generated_code *code, struct course *course,
			   uint64_t *branch)
{
	struct x86_instruction instruction = x86_decode(code->fetch(code->context, course->pc));
	course->pc += instruction.size;
	uint64_t target = course->pc + instruction.immediate;
	if (!instruction.size || is_trap(instruction))
		return DEAD_END;
	if (instruction.opcode == 0xc3)
		return RETURNS;
	if (x86_is_indirect_jump(instruction))
		return code->has_jump_tables ? DEAD_END : TAIL_CALL;
	if (x86_is_direct_jump(instruction))
		return is_inside(code, course->pc = target) ? GOES_ON : TAIL_CALL;
	if (x86_is_conditional_jump(instruction) && is_inside(code, target))
		*branch = target;
	uint64_t size =
		x86_is_call(instruction) ? code->frame_size_at(code->context, course->pc) : 0;
	if (size) {
		course->sp = moved(course->sp, (int64_t)size - WORD - WORD);
		pop_frame_pointer(course);
		return RETURNS;
	}
	follow_stack(course, instruction);
	return is_inside(code, course->pc) ? GOES_ON : DEAD_END;
}

struct frame_shape lookahead_frame(const struct generated_code *code, uint64_t pc)
{
	struct frame_shape at_tail_call = {0};
	AUTO(map) struct map visited = {0};
	AUTO_VECTOR VECTOR(struct course) courses = {0};
	vector_push(&courses, (struct course){pc, {0, true}, first_fp});
	while (courses.count && visited.count < MOST_INSTRUCTIONS) {
		struct course course = courses.items[--courses.count];
		enum outcome outcome = GOES_ON;
		while (outcome == GOES_ON && !map_get(&visited, course.pc)) {
			uint64_t branch = 0;
			map_put(&visited, course.pc, true);
			outcome = follow(code, &course, &branch);
			if (branch)
				vector_push(&courses, course)->pc = branch;
		}
		struct frame_shape shape = {course.sp, course.fp_from};
		if (outcome == RETURNS && course.sp.is_known)
			return shape;
		if (outcome == TAIL_CALL && !at_tail_call.return_address.is_known)
			at_tail_call = shape;
	}
	return at_tail_call;
}
