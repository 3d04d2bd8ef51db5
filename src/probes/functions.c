/* Finds the functions of a file, by its unwind table and its symbols. */
#include "base/text.h"
#include "probes/module.h"
#include "unwind/cfi.h"

/* These get a probe in every module, traced or not. */
static const struct {
	const char *name;
	enum probe_kind kind;
} landmarks[] = {
	{"_dl_debug_state", PROBE_OF_LOADER},
	{"__sigsetjmp", PROBE_OF_SETJMP},
	{"setjmp", PROBE_OF_SETJMP},
	{"pthread_exit", PROBE_OF_THREAD_EXIT},
	{"__cxa_begin_catch", PROBE_OF_CATCH},
	/* They go by who calls them, so a tail call must not leave them a stub. */
	{"dlopen", PROBE_COUNTED},
	{"dlmopen", PROBE_COUNTED},
	{"dlsym", PROBE_COUNTED},
	{"dlvsym", PROBE_COUNTED},
};

static const char *const starts_of_unwinding[] = {"_Unwind_RaiseException", "_Unwind_Resume",
						  "_Unwind_Resume_or_Rethrow",
						  "_Unwind_ForcedUnwind"};

static const char *const signs_of_own_stacks[] = {"caml_start_program", "hs_init"};

static bool starts_as_called(const struct frame_entry *entry)
{
	struct unwind_rule rule;
	return !entry->is_signal_frame && cfi_rule_at(entry, entry->range.start, &rule) &&
	       !rule.is_root && rule.cfa.kind == RECOVER_REGISTER_OFFSET &&
	       rule.cfa.source == REG_SP && rule.cfa.offset == 8 && rule.count == 1 &&
	       rule.registers[0].kind == RECOVER_LOAD_CFA_OFFSET && rule.registers[0].offset == -8;
}

static void add_function(struct probed_module *module, struct image_range range, bool is_fragment)
{
	if (range.start.v >= module->image.start.v && range.end.v <= module->image.end.v &&
	    range.end.v > range.start.v)
		vector_push(&module->functions,
			    (struct probed_function){
				    range,
				    .is_fragment = is_fragment ||
						   range.start.v == module->table->file->entry.v});
}

static void add_described(struct probed_module *module, const struct frame_section *section)
{
	struct elf_section stubs[PLT_SECTION_COUNT];
	elf_plt_sections(module->table->file, stubs);
	vector_each(listed, &section->index) {
		struct frame_entry entry;
		if (!frame_table_find(&module->table->frames, (struct image_addr){listed->start},
				      &entry))
			continue;
		bool is_stub = false;
		array_each(stub, stubs)
			is_stub |= image_range_has(elf_section_range(*stub), entry.range.start);
		add_function(module, entry.range, is_stub || !starts_as_called(&entry));
	}
}

static int by_address(const void *left, const void *right)
{
	const struct probed_function *a = left, *b = right;
	return COMPARE(a->range.start.v, b->range.start.v)
		       ?: COMPARE(b->range.end.v, a->range.end.v);
}

/* One that starts inside another is a second way into that. */
static void drop_overlaps(struct probed_module *module)
{
	vector_sort(&module->functions, by_address);
	struct probed_function *next = module->functions.items;
	struct image_range last = {0};
	vector_each(function, &module->functions) {
		struct image_range range = function->range;
		if (range.start.v >= last.end.v) {
			*next++ = *function;
			last = range;
		} else if (range.start.v > last.start.v) {
			vector_push(&module->branches,
				    (struct branch){range.start.v, .kind = BRANCH_FIXED});
		}
	}
	module->functions.count = next - module->functions.items;
}

static struct probed_function *function_named_by(const struct probed_module *module,
						 const struct symbol *symbol)
{
	struct probed_function *function =
		vector_floor(&module->functions, range.start.v, symbol->range.start.v);
	return function && function->range.start.v == symbol->range.start.v ? function : NULL;
}

static bool is_named(const struct symbol *symbol, const char *name)
{
	return text_starts_with(symbol->name, name) && strchr("@", symbol->name[strlen(name)]);
}

static bool find_landmark(const struct probed_module *module, const struct symbol *symbol,
			  enum probe_kind *kind)
{
	array_each(landmark, landmarks) {
		*kind = landmark->kind;
		if (is_named(symbol, landmark->name))
			return true;
	}
	*kind = PROBE_OF_LIBUNWIND;
	array_each(name, starts_of_unwinding)
		if (module->unwinder[UNWINDER_STEP].v && is_named(symbol, *name))
			return true;
	*kind = PROBE_OF_UNWINDER;
	return module->is_static && is_named(symbol, "_Unwind_Find_FDE");
}

static void find_unwinder(struct probed_module *module, const struct symbol_table *symbols)
{
#define X(name, symbol) symbol,
	static const char *const names[] = {UNWINDER_FUNCTIONS(X)};
#undef X
	bool has_libgcc = false;
	vector_each(symbol, symbols) {
		has_libgcc |= text_starts_with(symbol->name, "uw_frame_state_for");
		for (size_t i = 0; *symbol->name == '_' && i < ARRAY_SIZE(names); i++)
			if (is_named(symbol, names[i]))
				module->unwinder[i] = symbol->range.start;
	}
	if (!module->is_static || !has_libgcc)
		module->unwinder[UNWINDER_REGISTER_FRAMES].v = 0;
}

static void mark_landmarks(struct probed_module *module, const struct symbol_table *symbols)
{
	vector_each(symbol, symbols) {
		struct probed_function *function = function_named_by(module, symbol);
		enum probe_kind kind;
		if (function && !function->is_fragment && find_landmark(module, symbol, &kind)) {
			function->is_landmark = true;
			function->kind = kind;
		}
		array_each(sign, signs_of_own_stacks)
			if (is_named(symbol, *sign))
				module->refusal = "its runtime reads its own return addresses";
	}
}

void module_list_functions(struct probed_module *module)
{
	const struct unwind_table *table = module->table;
	struct go_function go_function;
	if (go_table_find(&table->go, table->file->entry, &go_function) ||
	    elf_section_named(table->file, ".go.buildinfo").handle)
		module->refusal =
			"it is written in Go, whose runtime reads its own return addresses";
	add_described(module, &table->frames.eh_frame);
	add_described(module, &table->frames.debug_frame);
	AUTO(symbol_table) struct symbol_table symbols = {0}, aliases = {0};
	symbol_table_add_elf(&aliases, table->file, SHT_SYMTAB);
	symbol_table_add_elf(&aliases, table->file, SHT_DYNSYM);
	find_unwinder(module, &aliases);
	vector_each(alias, &aliases)
		vector_push(&symbols, *alias);
	symbol_table_finish(&symbols);
	vector_each(alias, &aliases) {
		const struct symbol *symbol = symbol_table_find(&symbols, alias->range.start);
		struct frame_entry entry;
		enum probe_kind kind;
		if (symbol && (alias->has_size || find_landmark(module, alias, &kind)) &&
		    !(frame_table_find(&table->frames, symbol->range.start, &entry) &&
		      entry.range.start.v == symbol->range.start.v))
			add_function(module, symbol->range, false);
	}
	drop_overlaps(module);
	mark_landmarks(module, &aliases);
	vector_each(symbol, &symbols) {
		struct probed_function *function = function_named_by(module, symbol);
		if (function) {
			function->name = symbol->name;
			function->is_fragment |= strstr(symbol->name, ".cold") != NULL;
		}
	}
}
