/* Our call frame information against libdw's on real files, and on instructions that they lack. */
#include "support/unit.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>

#include "collector/mapped_file.h"
#include "unwind/cfi.h"

/* libdw gives every rule as an expression, which is all that these two compare. */
static bool is_same_expression(const struct recovery *ours, const Dwarf_Op *ops, size_t count)
{
	size_t real = 0;
	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_call_frame_cfa || ops[i].atom == DW_OP_stack_value)
			continue;
		if (ops[i].offset >= ours->expression_size ||
		    ours->expression[ops[i].offset] != ops[i].atom)
			return false;
		real++;
	}
	return real > 0;
}

static bool is_same_register(const struct recovery *ours, const Dwarf_Op *ops, size_t count)
{
	bool is_value = count && ops[count - 1].atom == DW_OP_stack_value;
	switch (ours->kind) {
	case RECOVER_LOAD_CFA_OFFSET:
	case RECOVER_CFA_OFFSET:
		return is_value == (ours->kind == RECOVER_CFA_OFFSET) &&
		       count == 1U + (ours->offset != 0) + is_value &&
		       ops[0].atom == DW_OP_call_frame_cfa &&
		       (!ours->offset || (int64_t)ops[1].number == ours->offset);
	case RECOVER_REGISTER_OFFSET:
		return count == 1 && ops[0].atom == DW_OP_regx && ops[0].number == ours->source;
	case RECOVER_LOAD_EXPRESSION:
	case RECOVER_EXPRESSION:
		return is_value == (ours->kind == RECOVER_EXPRESSION) &&
		       is_same_expression(ours, ops, count);
	default:
		/* Where there is no rule libdw fills in the ABI's, which for sp is the CFA. */
		return count == 0 || (ours->target == REG_SP && count == 2 && is_value);
	}
}

static bool is_same_rule(const struct unwind_rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops, room[3];
	size_t count;
	bool is_signal_frame;
	if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != REG_PC ||
	    is_signal_frame != rule->is_signal_frame || dwarf_frame_cfa(frame, &ops, &count) != 0)
		return false;
	if (rule->cfa.kind == RECOVER_EXPRESSION
		    ? !is_same_expression(&rule->cfa, ops, count)
		    : count != 1 || ops->atom != DW_OP_bregx || ops->number != rule->cfa.source ||
			      (int64_t)ops->number2 != rule->cfa.offset)
		return false;
	size_t next = 0;
	for (int number = 0; number < REGISTER_COUNT; number++) {
		struct recovery ours = {.target = number};
		if (next < rule->count && rule->registers[next].target == number)
			ours = rule->registers[next++];
		if (dwarf_frame_register(frame, number, room, &ops, &count) != 0 ||
		    !is_same_register(&ours, ops, count))
			return false;
	}
	return rule->is_root == (count == 0);
}

static size_t compare_entry(const struct frame_table *table, struct image_range range,
			    Dwarf_CFI *oracle)
{
	size_t rows = 0;
	/* The two ends of each of libdw's rows. */
	for (Dwarf_Addr start = range.start.v, end; start < range.end.v; start = end, rows++) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		require(dwarf_cfi_addrframe(oracle, start, &frame) == 0);
		dwarf_frame_info(frame, NULL, &end, NULL);
		end = MIN(end, range.end.v);
		array_each(address, ((struct image_addr[]){{start}, {end - 1}})) {
			struct frame_entry entry;
			struct unwind_rule rule;
			if (!frame_table_find(table, *address, &entry) ||
			    !cfi_rule_at(&entry, *address, &rule) || !is_same_rule(&rule, frame))
				fail_because("the rules differ at 0x%" PRIx64, address->v);
		}
	}
	return rows;
}

static size_t count_entries(const struct elf_file *file, const char *section, bool is_eh_frame)
{
	Elf_Data *data = elf_getdata(elf_section_named(file, section).handle, NULL);
	const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
	Dwarf_CFI_Entry entry;
	size_t count = 0;
	for (Dwarf_Off at = 0; dwarf_next_cfi(identity, data, is_eh_frame, at, &at, &entry) == 0;)
		count += !dwarf_cfi_cie_p(&entry);
	return count;
}

static void compare_file(int descriptor, bool is_eh_frame, size_t least_rows)
{
	AUTO_CLOSE int fd = descriptor;
	AUTO(elf_file) struct elf_file file = {0};
	assert_no_error(elf_file_open(&file, fd));
	AUTO(frame_table) struct frame_table table = {0};
	frame_table_load(&table, &file);
	const struct frame_section *section = is_eh_frame ? &table.eh_frame : &table.debug_frame;
	assert_int_equal(
		section->index.count,
		count_entries(&file, is_eh_frame ? ".eh_frame" : ".debug_frame", is_eh_frame));

	Dwarf *dwarf = is_eh_frame ? NULL : dwarf_begin_elf(file.elf, DWARF_C_READ, NULL);
	Dwarf_CFI *oracle = is_eh_frame ? dwarf_getcfi_elf(file.elf) : dwarf_getcfi(dwarf);
	size_t rows = 0;
	vector_each(indexed, &section->index) {
		struct frame_entry entry;
		require(frame_table_find(&table, (struct image_addr){indexed->start}, &entry));
		rows += compare_entry(&table, entry.range, oracle);
	}
	if (is_eh_frame)
		dwarf_cfi_end(oracle);
	dwarf_end(dwarf);
	print_message("%zu entries and %zu rows agree\n", section->index.count, rows);
	assert_true(rows >= least_rows);
}

TEST(eh_frame_of_real_libraries)
{
	array_each(path, ((const char *[]){SYSTEM_LIBRARY("libc.so.6"), SYSTEM_LIBRARY("libm.so.6"),
					   SYSTEM_LIBRARY("libstdc++.so.6"),
					   SYSTEM_LIBRARY("libsqlite3.so.0"),
					   SYSTEM_LIBRARY("ld-linux-x86-64.so.2")}))
		compare_file(open_or_fail(*path), true, 1000);
}

TEST(eh_frame_of_the_vdso)
{
	compare_file(mapped_file_of_vdso(), true, 10);
}

TEST(debug_frame_of_both_compilers)
{
	compare_file(open_or_fail("stepped-debug-frame"), false, 30);
	compare_file(open_or_fail("shapes-clang-debug-frame"), false, 30);
}

TEST(scanning_finds_what_the_linker_indexed)
{
	AUTO_CLOSE int fd = open_or_fail(SYSTEM_LIBRARY("libc.so.6"));
	AUTO(elf_file) struct elf_file file = {0};
	assert_no_error(elf_file_open(&file, fd));
	AUTO(frame_table) struct frame_table indexed = {0}, scanned = {0};
	frame_table_load(&indexed, &file);
	scanned.eh_frame = (struct frame_section){indexed.eh_frame.bytes, indexed.eh_frame.address,
						  .is_eh_frame = true};
	frame_section_scan(&scanned.eh_frame);
	assert_int_equal(scanned.eh_frame.index.count, indexed.eh_frame.index.count);
	assert_memory_equal(scanned.eh_frame.index.items, indexed.eh_frame.index.items,
			    indexed.eh_frame.index.count * sizeof(struct frame_index_entry));
}

enum {
	START = 0x1000
};

static bool run(struct bytes program, uint64_t offset, struct unwind_rule *rule)
{
	struct frame_entry entry = {
		.section = &(struct frame_section){.is_eh_frame = true},
		.range = {{START}, {UINT64_MAX}},
		.code_alignment = 1,
		.data_alignment = -8,
		.return_register = REG_PC,
		.pointer_encoding = DW_EH_PE_udata2,
		.common_instructions =
			cursor_over(BYTES(DW_CFA_def_cfa, REG_SP, 8, DW_CFA_offset | REG_PC, 1)),
		.instructions = cursor_over(program),
	};
	return cfi_rule_at(&entry, (struct image_addr){START + offset}, rule);
}

static void assert_cfa(struct bytes program, uint64_t offset, int source, int64_t cfa_offset)
{
	struct unwind_rule rule;
	require(run(program, offset, &rule));
	assert_int_equal(rule.cfa.kind, RECOVER_REGISTER_OFFSET);
	assert_int_equal(rule.cfa.source, source);
	assert_int_equal(rule.cfa.offset, cfa_offset);
}

TEST(instructions_that_compilers_rarely_use)
{
	struct bytes program =
		BYTES(DW_CFA_def_cfa_sf, REG_FP, 0x7e, DW_CFA_set_loc, 0x10, 0x10,
		      DW_CFA_def_cfa_offset_sf, 0x7c, DW_CFA_advance_loc4, 0, 0, 1, 0,
		      DW_CFA_val_offset, REG_BX, 2, DW_CFA_GNU_negative_offset_extended, REG_12, 3,
		      DW_CFA_offset_extended, 40, 1);
	assert_cfa(program, 0x0f, REG_FP, 16);
	assert_cfa(program, 0x10, REG_FP, 32);
	struct unwind_rule rule;
	require(run(program, 0x1000f, &rule) && rule.count == 1);
	require(run(program, 0x10010, &rule) && rule.count == 3);
	assert_int_equal(rule.registers[0].kind, RECOVER_CFA_OFFSET);
	assert_int_equal(rule.registers[0].offset, -16);
	assert_int_equal(rule.registers[1].offset, 24);
}

/* DWARF forbids it, but the assembly of libgcrypt does it, and libgcc allows it. */
TEST(register_rule_resumes_after_an_expression)
{
	assert_cfa(BYTES(DW_CFA_def_cfa_offset, 56, DW_CFA_def_cfa_expression, 2, DW_OP_breg7, 0,
			 DW_CFA_def_cfa_register, REG_11),
		   0, REG_11, 56);
}

TEST(malformed_instructions_give_no_rule)
{
	struct unwind_rule rule;
	assert_false(run(BYTES(DW_CFA_restore_state), 0, &rule));
	assert_false(run(BYTES(DW_CFA_def_cfa, REG_SP), 0, &rule));
	assert_false(run(BYTES(DW_CFA_expression, REG_BX, 9, DW_OP_nop), 0, &rule));
	assert_false(run(BYTES(DW_CFA_same_value, REG_PC), 0, &rule));
	assert_false(run(BYTES(DW_CFA_high_user, 0), 0, &rule));
	uint8_t endless[100];
	memset(endless, DW_CFA_remember_state, sizeof(endless));
	assert_false(run(bytes_of(endless, sizeof(endless)), 0, &rule));
}

RUN_TESTS(cmocka_unit_test(eh_frame_of_real_libraries), cmocka_unit_test(eh_frame_of_the_vdso),
	  cmocka_unit_test(debug_frame_of_both_compilers),
	  cmocka_unit_test(scanning_finds_what_the_linker_indexed),
	  cmocka_unit_test(instructions_that_compilers_rarely_use),
	  cmocka_unit_test(register_rule_resumes_after_an_expression),
	  cmocka_unit_test(malformed_instructions_give_no_rule))
