#include "unwind/pe_table.h"

#define PUSH_FROM_MEMORY BYTES_LITERAL("\xff\x35")

static const struct unwind_rule no_rule;

/* A thunk has no table. One that loads its target first pushes a number, and then its module. */
static const struct unwind_rule *rule_of_thunk(struct interner *rules, struct code_view view)
{
	enum {
		PUSH_SIZE = 6
	};
	int64_t pushes =
		bytes_start_with(bytes_after(view.code, view.pc), PUSH_FROM_MEMORY) ? 1
		: bytes_start_with(bytes_after(view.code, view.pc - PUSH_SIZE), PUSH_FROM_MEMORY)
			? 2
			: 0;
	struct unwind_rule rule = rule_of_return_address(REG_SP, pushes * 8, RULE_FROM_INSTRUCTION);
	return view.is_exact ? rule_intern(rules, &rule) : NULL;
}

static const struct unwind_rule *work_out_rule(struct pe_table *table, struct image_addr address,
					       bool is_exact)
{
	if (!table->is_loaded) {
		struct bytes functions =
			pe_load(&table->file, table->file.directories[PE_EXCEPTIONS]);
		table->functions.items = (const void *)functions.data;
		table->functions.count = functions.size / sizeof(struct win64_function);
		table->is_loaded = true;
	}
	uint8_t code[CODE_BEFORE + CODE_AFTER], info[WIN64_LARGEST_INFO];
	uint64_t pc = address.v + !is_exact;
	struct code_view view = {pe_read(&table->file, pc - CODE_BEFORE, code, sizeof(code)),
				 CODE_BEFORE, is_exact};
	const struct win64_function *function = vector_floor(&table->functions, start, address.v);
	if (!function || address.v >= function->end)
		return rule_of_thunk(&table->rules, view);
	return win64_rule(&table->rules, pe_read(&table->file, function->info, info, sizeof(info)),
			  pc - function->start, function->end - function->start, view);
}

const struct unwind_rule *pe_table_rule(struct pe_table *table, struct image_addr address,
					bool is_exact)
{
	uint64_t key = address.v << 1 | is_exact;
	const struct unwind_rule *rule = map_get_pointer(&table->rule_by_address, key);
	if (!rule) {
		rule = work_out_rule(table, address, is_exact) ?: &no_rule;
		map_put_pointer(&table->rule_by_address, key, rule);
	}
	return rule == &no_rule ? NULL : rule;
}

void pe_table_deinit(struct pe_table *table)
{
	pe_file_deinit(&table->file);
	map_deinit(&table->rule_by_address);
	interner_deinit(&table->rules);
}
