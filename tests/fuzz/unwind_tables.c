/* An ELF file: its call frame information, Go's table, symbols, the guessers, and what is appended.
 */
#include "harness.h"

#include "binary/dotnet/bundle.h"
#include "binary/zip_entry.h"
#include "unwind/expression.h"
#include "unwind/guess.h"
#include "unwind/table.h"

enum {
	ADDRESSES = 200
};

static void evaluate(const struct recovery *recovery)
{
	static const uint64_t words[4] = {0, 1, 2, 3};
	struct frame_state state = {.registers.known = ALL_REGISTERS,
				    &(struct stack_copy){.bytes = bytes_of(words, sizeof(words))}};
	promise(recovery->target < REGISTER_COUNT);
	if (recovery->kind == RECOVER_EXPRESSION || recovery->kind == RECOVER_LOAD_EXPRESSION)
		expression_evaluate(bytes_of(recovery->expression, recovery->expression_size),
				    &state, NULL);
}

static void look(struct unwind_table *table, struct image_addr address, struct image_addr callee,
		 bool is_exact)
{
	struct go_function function;
	AUTO_VECTOR go_place_list places = {0};
	if (go_table_find(&table->go, address, &function))
		go_locate(&table->go, &function, address, &places);
	vector_each(place, &places)
		touch_text(place->function);
	const struct unwind_rule *rule = unwind_table_rule(table, address, is_exact);
	if (!rule)
		return;
	evaluate(&rule->cfa);
	for (size_t i = 0; i < rule->count; i++)
		evaluate(&rule->registers[i]);
	guess_is_confirmed((struct code_place){table, address}, (struct code_place){table, callee},
			   rule->origin);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	elf_library_init();
	AUTO_CLOSE int fd = memory_file(bytes_of(data, size));
	AUTO(arena) struct arena arena = {0};
	touch_text(zip_entry_at(fd, size / 2, &arena).name);
	AUTO(elf_file) struct elf_file file = {0};
	error_free(elf_file_open(&file, fd));
	if (!file.elf)
		return 0;
	AUTO_VECTOR bundle assemblies = {0};
	bundle_list(&file, &assemblies);
	AUTO(unwind_table) struct unwind_table table;
	unwind_table_init(&table, &file);
	struct image_range text = elf_section_range(elf_section_named(&file, ".text"));
	uint64_t step = (text.end.v - text.start.v) / ADDRESSES | 1;
	for (uint64_t i = 0; i < ADDRESSES; i++)
		look(&table, (struct image_addr){text.start.v + i * step}, text.start, i % 2);
	return 0;
}
