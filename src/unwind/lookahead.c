#include "unwind/lookahead.h"

#include "base/map.h"
#include "base/vector.h"
#include "binary/x86.h"
#include "unwind/guess.h"

enum {
	MOST_INSTRUCTIONS = 20000,
	REGISTERS = 16,
	WORD = 8
};

struct frame_pointer {
	struct stack_place value;
	struct stack_place loaded_from; /* a slot that was filled before the start */
};

struct stored_frame_pointer {
	struct stack_place slot;
	struct frame_pointer fp;
};

struct course {
	uint64_t pc;
	struct stack_place sp;
	struct frame_pointer fp;
	struct stored_frame_pointer stores[2]; /* the first on this course, and the latest other */
	struct stack_place links[MOST_LINKS];
	/* The stack pointer as this course has put it in registers, and in its latest push. */
	struct stack_place copies[REGISTERS], pushed_copy;
	bool has_pushed;
};

enum outcome {
	GOES_ON,
	DEAD_END,
	TAIL_CALL,
	RETURNS
};

static struct stack_place moved(struct stack_place place, int64_t distance)
{
	place.offset = (int32_t)((uint64_t)place.offset + distance);
	return place;
}

static bool is_same_place(struct stack_place a, struct stack_place b)
{
	return a.base && a.base == b.base && a.offset == b.offset;
}

static void store_frame_pointer(struct course *course, struct stack_place slot)
{
	course->stores[course->stores[0].slot.base != PLACE_UNKNOWN] =
		(struct stored_frame_pointer){slot, course->fp};
}

/* A slot that is unknown lies below an alignment, so the same value went there on this course. */
static void load_frame_pointer(struct course *course, struct stack_place slot)
{
	if (slot.base)
		course->fp = (struct frame_pointer){.loaded_from = slot};
	array_each(store, course->stores)
		if (is_same_place(slot, store->slot))
			course->fp = store->fp;
}

static void pop_frame_pointer(struct course *course)
{
	load_frame_pointer(course, course->sp);
	course->sp = moved(course->sp, WORD);
}

static struct stack_place link_through(struct course *course, struct stack_place slot)
{
	for (uint32_t i = 0; slot.base && i < MOST_LINKS; i++) {
		if (!course->links[i].base) {
			course->links[i] = slot;
			return (struct stack_place){0, PLACE_FROM_LINK + i};
		}
	}
	return (struct stack_place){0};
}

static struct stack_place value_of(const struct course *course, uint8_t number)
{
	return number == X86_SP	  ? course->sp
	       : number == X86_FP ? course->fp.value
				  : (struct stack_place){0};
}

/* Other writes to the frame pointer are those of code that has saved it, and will pop it. */
static void assign(struct course *course, uint8_t number, struct stack_place value)
{
	if (number == X86_SP)
		course->sp = value;
	else if (number == X86_FP && value.base)
		course->fp = (struct frame_pointer){value};
	else if (number < REGISTERS)
		course->copies[number] = value;
}

static void follow_arithmetic(struct course *course, struct x86_instruction instruction)
{
	enum {
		ADD = 0,
		SUBTRACT = 5,
		COMPARISON = 7
	};
	const struct stack_place unknown = {0}, slot = moved(course->sp, instruction.displacement);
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
		if (instruction.base == X86_SP && instruction.reg == X86_FP)
			load_frame_pointer(course, slot);
		else if (instruction.base == X86_SP && instruction.reg == X86_SP)
			course->sp = link_through(course, slot);
		else
			assign(course, instruction.reg, value_of(course, instruction.operand));
		break;
	case 0x89:
		assign(course, instruction.operand, value_of(course, instruction.reg));
		if (instruction.reg == X86_FP && instruction.base == X86_SP)
			store_frame_pointer(course, slot);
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
	if (x86_pushes(instruction)) {
		course->sp = moved(course->sp, -WORD);
		course->has_pushed = true;
		course->pushed_copy = x86_is_push(instruction)
					      ? course->copies[instruction.reg % REGISTERS]
					      : (struct stack_place){0};
		if (x86_is_push(instruction) && instruction.reg == X86_FP)
			store_frame_pointer(course, course->sp);
	} else if (opcode == 0xc9) { /* leave */
		course->sp = course->fp.value.base ? course->fp.value
						   : link_through(course, course->fp.loaded_from);
		pop_frame_pointer(course);
	} else if (x86_is_pop(instruction) && instruction.reg == X86_FP) {
		pop_frame_pointer(course);
	} else if (x86_is_pop(instruction) && instruction.reg == X86_SP) {
		course->sp =
			course->has_pushed ? course->pushed_copy : link_through(course, course->sp);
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
	if (instruction.opcode == 0xc3 || instruction.opcode == 0xc2)
		return RETURNS;
	if (x86_is_indirect_jump(instruction) && !code->frame_size_at_switch)
		return TAIL_CALL;
	if (x86_is_direct_jump(instruction))
		return is_inside(code, course->pc = target) ? GOES_ON : TAIL_CALL;
	if (x86_is_conditional_jump(instruction) && is_inside(code, target))
		*branch = target;
	uint64_t size = x86_is_call(instruction) && code->frame_size_at
				? code->frame_size_at(code->context, course->pc)
			: x86_is_indirect_jump(instruction) ? code->frame_size_at_switch
							    : 0;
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
	vector_push(&courses, (struct course){pc, {0, PLACE_FROM_SP}, {{0, PLACE_FROM_FP}}});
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
		struct frame_shape shape = {
			course.sp, course.fp.loaded_from, {course.links[0], course.links[1]}};
		if (outcome == RETURNS && course.sp.base)
			return shape;
		if (outcome == TAIL_CALL && !at_tail_call.return_address.base)
			at_tail_call = shape;
	}
	return at_tail_call;
}

const struct unwind_rule *lookahead_rule(const struct generated_code *code, uint64_t pc,
					 struct interner *rules)
{
	struct frame_shape shape = lookahead_frame(code, pc);
	struct stack_place slot = shape.return_address;
	if (slot.base != PLACE_FROM_SP && slot.base != PLACE_FROM_FP)
		return guess_rule_blindly(ISA_X86_64);
	struct unwind_rule rule = rule_of_return_address(
		slot.base == PLACE_FROM_SP ? REG_SP : REG_FP, slot.offset, RULE_FROM_INSTRUCTION);
	if (shape.saved_frame_pointer.base == slot.base)
		rule_add_saved(&rule, REG_FP, shape.saved_frame_pointer.offset);
	return rule_intern(rules, &rule);
}
