/* The decoder against Zydis, and frames that are found by following instructions. */
#include "support/unit.h"

#include "binary/x86.h"
#include "symbols/disassemble.h"
#include "unwind/lookahead.h"

enum {
	START = 0x10000,
	IN_REGISTER = -1,
	UNKNOWN = -2,
	FROM_FP = 1000,
	FROM_LINK = 2000,
	FROM_SECOND_LINK = 3000,
};

/* These have code for every vector extension. */
TEST(lengths_agree_with_zydis)
{
	array_each(path, ((const char *const[]){SYSTEM_LIBRARY("libc.so.6"),
						SYSTEM_LIBRARY("libmvec.so.1")})) {
		AUTO_CLOSE int fd = open_or_fail(*path);
		AUTO(elf_file) struct elf_file file = {0};
		assert_no_error(elf_file_open(&file, fd));
		struct code_range text = {
			.code = elf_section_bytes(elf_section_named(&file, ".text"))};
		require(text.code.size > 100000);
		for (size_t offset = 0; offset < text.code.size;) {
			struct instruction theirs = instruction_at(&text, offset);
			struct x86_instruction ours = x86_decode(
				bytes_of(text.code.data + offset, text.code.size - offset));
			if (ours.size != theirs.size ||
			    x86_is_call(ours) != (theirs.flow == FLOW_CALL))
				fail_because("%s, %zx: %u bytes, not %zu", *path, offset, ours.size,
					     theirs.size);
			offset += theirs.size;
		}
	}
}

struct routine {
	struct bytes code;
	uint64_t described_call, frame_size;
	uint64_t frame_size_at_switch;
};

static struct bytes fetch(void *context, uint64_t address)
{
	struct bytes code = ((const struct routine *)context)->code;
	return bytes_of(code.data + (address - START), code.size - (address - START));
}

static uint64_t frame_size_at(void *context, uint64_t return_address)
{
	const struct routine *routine = context;
	return return_address == START + routine->described_call ? routine->frame_size : 0;
}

static struct frame_shape shape_of(struct routine routine, uint64_t offset)
{
	return lookahead_frame(&(struct generated_code){&routine, START, START + routine.code.size,
							fetch, frame_size_at,
							routine.frame_size_at_switch},
			       START + offset);
}

static int number_of(struct stack_place place, int otherwise)
{
	return place.base ? place.offset + FROM_FP * (int)(place.base - PLACE_FROM_SP) : otherwise;
}

#define assert_frame(routine, offset, return_at, fp_at)                                     \
	do {                                                                                \
		struct frame_shape shape = shape_of(routine, offset);                       \
		assert_int_equal(number_of(shape.return_address, UNKNOWN), return_at);      \
		assert_int_equal(number_of(shape.saved_frame_pointer, IN_REGISTER), fp_at); \
	} while (0)

/* push rbp; sub rsp, 32; push rax; call; pop rax; call (described); add rsp, 32; pop rbp; ret */
TEST(a_method_from_its_entry_to_its_return)
{
	struct routine method = {BYTES_LITERAL("\x55\x48\x83\xec\x20\x50\xe8\0\0\0\0\x58\xe8\0\0\0"
					       "\0\x48\x83\xc4\x20\x5d\xc3"),
				 17, 48};
	assert_frame(method, 0, 0, IN_REGISTER);
	assert_frame(method, 1, 8, 0);
	assert_frame(method, 5, 40, 32);
	assert_frame(method, 11, 48, 40);
	assert_frame(method, 17, 40, 32);
	assert_frame(method, 21, 8, 0);
	assert_frame(method, 22, 0, IN_REGISTER);
}

/* sub rsp, 24; mov [rsp + 16], rbp; add rsp, 16; pop rbp; ret */
TEST(a_frame_pointer_that_is_stored)
{
	struct routine method = {
		BYTES_LITERAL("\x48\x83\xec\x18\x48\x89\x6c\x24\x10\x48\x83\xc4\x10\x5d\xc3")};
	assert_frame(method, 4, 24, IN_REGISTER);
	assert_frame(method, 9, 24, 16);
}

/* String.indexOf: mov rcx, rsp; sub rsp, 16; mov rsi, rsp; push rsi; push rcx; pop rsp; pop rbp;
 * ret */
TEST(a_stack_pointer_that_is_popped)
{
	struct routine method = {
		BYTES_LITERAL("\x48\x8b\xcc\x48\x83\xec\x10\x48\x8b\xf4\x56\x51\x5c\x5d\xc3")};
	assert_frame(method, 0, 8, 0);
	assert_frame(method, 7, UNKNOWN, IN_REGISTER);
	assert_frame(method, 12, FROM_LINK + 8, FROM_LINK);
	assert_int_equal(number_of(shape_of(method, 12).links[0], UNKNOWN), 0);
	assert_frame(method, 13, 8, 0);
}

/* push rbp; mov rbp, rsp; and rsp, -64; L: dec ecx; jnz L; leave; ret */
TEST(a_stub_that_aligns_its_stack)
{
	struct routine stub = {
		BYTES_LITERAL("\x55\x48\x8b\xec\x48\x83\xe4\xc0\xff\xc9\x75\xfc\xc9\xc3")};
	assert_frame(stub, 0, 0, IN_REGISTER);
	assert_frame(stub, 1, 8, 0);
	assert_frame(stub, 8, FROM_FP + 8, FROM_FP);
}

/* mov rsp, [rsp + 64]; pop rbx; pop rbp; leave; ret */
TEST(a_stub_that_needs_every_register)
{
	struct routine stub = {BYTES_LITERAL("\x48\x8b\x64\x24\x40\x5b\x5d\xc9\xc3")};
	assert_frame(stub, 0, FROM_SECOND_LINK + 8, FROM_SECOND_LINK);
	assert_int_equal(shape_of(stub, 0).links[0].offset, 64);
	assert_int_equal(shape_of(stub, 0).links[1].offset, 8);
}

/* jz L; jmp rax; L: pop rbp; ret */
TEST(a_return_goes_before_a_tail_call)
{
	struct routine stub = {BYTES_LITERAL("\x74\x02\xff\xe0\x5d\xc3")};
	assert_frame(stub, 0, 8, 0);
	assert_frame(stub, 2, 0, IN_REGISTER);
	stub.frame_size_at_switch = 32;
	assert_frame(stub, 2, 24, 16);
}

TEST(what_leads_nowhere_is_unknown)
{
	struct routine loop = {BYTES_LITERAL("\xeb\xfe")},
		       new_stack = {BYTES_LITERAL("\x48\x8b\xe3\xc3")};
	assert_frame(loop, 0, UNKNOWN, IN_REGISTER);
	assert_frame(new_stack, 0, UNKNOWN, IN_REGISTER);
}

TEST(no_bytes_make_a_cycle_of_links)
{
	uint64_t seed = 1;
	uint8_t code[256];
	for (int round = 0; round < 20000; round++) {
		array_each(byte, code)
			*byte = random_below(&seed, 256);
		struct frame_shape shape =
			shape_of((struct routine){bytes_of(code, sizeof(code))}, 0);
		for (uint32_t i = 0; i < MOST_LINKS; i++)
			require(shape.links[i].base < PLACE_FROM_LINK + i);
	}
}

RUN_TESTS(cmocka_unit_test(lengths_agree_with_zydis),
	  cmocka_unit_test(a_method_from_its_entry_to_its_return),
	  cmocka_unit_test(a_frame_pointer_that_is_stored),
	  cmocka_unit_test(a_stack_pointer_that_is_popped),
	  cmocka_unit_test(a_stub_that_aligns_its_stack),
	  cmocka_unit_test(a_return_goes_before_a_tail_call),
	  cmocka_unit_test(what_leads_nowhere_is_unknown),
	  cmocka_unit_test(no_bytes_make_a_cycle_of_links),
	  cmocka_unit_test(a_stub_that_needs_every_register))
