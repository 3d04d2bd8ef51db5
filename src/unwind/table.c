#include "unwind/table.h"

#include "unwind/cfi.h"
#include "unwind/go_rule.h"
#include "unwind/guess.h"

/* 2 MB of them. In a compiler, samples keep meeting new instructions for hours. */
enum {
	MOST_REMEMBERED_ADDRESSES = 1 << 16
};

static const struct unwind_rule no_rule;

void unwind_table_init(struct unwind_table *table, struct elf_file *file)
{
	*table = (struct unwind_table){.file = file};
	if (elf_isa(file) == ISA_OTHER)
		return;
	frame_table_load(&table->frames, file);
	go_table_load(&table->go, file);
}

void unwind_table_deinit(struct unwind_table *table)
{
	frame_table_deinit(&table->frames);
	map_deinit(&table->rule_by_address);
	map_deinit(&table->call_by_address);
	interner_deinit(&table->rules);
	symbol_table_deinit(&table->functions);
}

static bool rule_from_table(const struct unwind_table *table, struct image_addr address,
			    bool is_exact, struct unwind_rule *rule)
{
	struct frame_entry entry;
	if (elf_isa(table->file) == ISA_ARM64 &&
	    guess_arm64_signal_rule(table->file, address, is_exact, rule))
		return true;
	if (frame_table_find(&table->frames, address, &entry))
		return cfi_rule_at(&entry, address, rule);
	/* A handler returns to the first byte of a trampoline, whose entry need not start earlier.
	 */
	address.v++;
	return !is_exact && frame_table_find(&table->frames, address, &entry) &&
	       entry.is_signal_frame && cfi_rule_at(&entry, address, rule);
}

static const struct unwind_rule *work_out_rule(struct unwind_table *table,
					       struct image_addr address, bool is_exact)
{
	struct unwind_rule rule;
	struct go_function go_function;
	if (go_table_find(&table->go, address, &go_function))
		go_rule_at(&table->go, &go_function, address, is_exact, &rule);
	else if (!rule_from_table(table, address, is_exact, &rule) &&
		 !guess_rule(table, address, is_exact, &rule))
		return &no_rule;
	return rule_intern(&table->rules, &rule);
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table, struct image_addr address,
					    bool is_exact)
{
	uint64_t key = address.v << 1 | is_exact;
	const struct unwind_rule *rule = map_get_pointer(&table->rule_by_address, key);
	if (!rule) {
		rule = work_out_rule(table, address, is_exact);
		if (table->rule_by_address.count == MOST_REMEMBERED_ADDRESSES)
			map_clear(&table->rule_by_address);
		map_put_pointer(&table->rule_by_address, key, rule);
	}
	return rule == &no_rule ? NULL : rule;
}
