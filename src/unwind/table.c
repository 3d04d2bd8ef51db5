#include "unwind/table.h"

#include "unwind/cfi.h"
#include "unwind/guess.h"

static const struct unwind_rule no_rule;

void unwind_table_init(struct unwind_table *table, struct elf_file *file)
{
	*table = (struct unwind_table){.file = file};
	if (file->machine == EM_X86_64)
		frame_table_load(&table->frames, file);
}

void unwind_table_deinit(struct unwind_table *table)
{
	frame_table_deinit(&table->frames);
	map_deinit(&table->rule_by_address);
	interner_deinit(&table->rules);
	symbol_table_deinit(&table->functions);
}

static const struct unwind_rule *work_out_rule(struct unwind_table *table,
					       struct image_addr address, bool is_exact)
{
	struct frame_entry entry;
	struct unwind_rule rule;
	bool found = frame_table_find(&table->frames, address, &entry) &&
		     cfi_rule_at(&entry, address, &rule);
	if (!found && !guess_rule(table, address, is_exact, &rule))
		return &no_rule;
	uint32_t id = interner_add(&table->rules, bytes_of(&rule, unwind_rule_size(&rule)), NULL);
	return (const struct unwind_rule *)interner_key(&table->rules, id).data;
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table, struct image_addr address,
					    bool is_exact)
{
	uint64_t key = address.v << 1 | is_exact;
	const struct unwind_rule *rule = map_get_pointer(&table->rule_by_address, key);
	if (!rule) {
		rule = work_out_rule(table, address, is_exact);
		map_put_pointer(&table->rule_by_address, key, rule);
	}
	return rule == &no_rule ? NULL : rule;
}
