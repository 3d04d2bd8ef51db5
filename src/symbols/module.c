#include "symbols/module.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/frame_table.h"
#include "binary/symbol_table.h"
#include "symbols/code_picker.h"
#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/disassemble.h"
#include "symbols/dotnet/managed_module.h"
#include "symbols/go_names.h"
#include "symbols/imports.h"
#include "symbols/kernel_symbols.h"
#include "symbols/mini_debug.h"
#include "symbols/source_file.h"
#include "symbols/variables.h"

enum {
	LARGEST_KERNEL_SYMBOLS = 256 << 20
};

struct module {
	const struct code_object *object;
	const struct symbol_search *search;
	struct saved_code saved;
	struct arena arena;
	struct symbol_status status;
	struct owned_elf binary, debug_file, supplement, mini_debug;
	struct file_stamp binary_stamp;
	struct buffer kernel_symbols;
	struct symbol_table symbols;
	struct frame_table frames;
	struct go_table go;
	struct imports imports;
	struct debug_info debug_info;
	struct variables variables;
	struct code_picker picker;
	struct map function_by_start, saved_code_taken;
	struct managed_module *managed; /* then the fields for native code are not used */
};

/* A contiguous piece of code, as far as it is known without debug information. */
struct extent {
	struct image_range range; /* empty if nothing bounds it */
	const struct symbol *symbol;
	const struct stub *stub;
	const char *go_name;
};

static void open_kernel(struct module *module, int fd)
{
	AUTO_CLOSE int file = fd >= 0 ? fd : kernel_symbols_open(module->object->build_id);
	if (file < 0)
		file = search_fetch(module->search, module->object, NULL, false);
	if (file >= 0 && file_read_all(file, LARGEST_KERNEL_SYMBOLS, &module->kernel_symbols))
		kernel_symbols_add(&module->symbols, &module->kernel_symbols);
	if (module->symbols.count)
		module->status.level = SYMBOLS_NAMES;
	else
		module->status.problem =
			file < 0 ? "the kernel that ran is not running here"
				 : "/proc/kallsyms hides its addresses from this user";
}

static void open_binary(struct module *module, int fd, struct file_finder *finder)
{
	/* A descriptor keeps a deleted file, but not one that is written over. */
	if (fd >= 0 && !file_has_stamp(fd, module->object->stamp))
		close_descriptor(&fd);
	if (!owned_elf_open(&module->binary, fd) && !find_binary(finder, &module->binary)) {
		finder->problem = "the file has changed or gone since it ran";
		return;
	}
	module->binary_stamp = file_stamp(module->binary.elf.fd);
	frame_table_load(&module->frames, &module->binary.elf);
	imports_load(&module->imports, &module->binary.elf);
}

static void open_elf(struct module *module, int fd)
{
	struct file_finder finder = {module->object, module->search, &module->arena};
	open_binary(module, fd, &finder);
	const struct elf_file *binary = &module->binary.elf, *debug = binary;
	if (!elf_has_debug_info(binary) && module->object->kind == OBJECT_NATIVE &&
	    find_debug_file(&finder, binary, &module->debug_file))
		debug = &module->debug_file.elf;

	if (symbol_table_add_elf(&module->symbols, binary, SHT_DYNSYM))
		module->status.level = SYMBOLS_EXPORTED;
	if (symbol_table_add_elf(&module->symbols, debug, SHT_SYMTAB) ||
	    symbol_table_add_elf(&module->symbols, binary, SHT_SYMTAB) ||
	    (owned_elf_open(&module->mini_debug, mini_debug_open(binary)) &&
	     symbol_table_add_elf(&module->symbols, &module->mini_debug.elf, SHT_SYMTAB)))
		module->status.level = SYMBOLS_NAMES;
	if (elf_has_debug_info(debug) && find_supplement(&finder, debug, &module->supplement) &&
	    debug_info_open(&module->debug_info, debug, &module->supplement.elf))
		module->status.level = SYMBOLS_LINES;
	else
		module->status.problem = finder.problem;
	if (go_table_load(&module->go, &module->binary.elf) && module->status.level < SYMBOLS_LINES)
		module->status = (struct symbol_status){SYMBOLS_LINES};
}

static void open_managed(struct module *module, struct assembly *assembly)
{
	module->managed = ARENA_NEW(&module->arena, struct managed_module, 1);
	*module->managed = (struct managed_module){module->object, assembly, module->saved};
}

struct module *module_open_compilation(const struct code_object *object,
				       const struct module *assembly,
				       const struct symbol_search *search)
{
	struct module *module = must_calloc(1, sizeof(*module));
	*module = (struct module){object, search};
	open_managed(module, assembly && assembly->managed ? assembly->managed->assembly : NULL);
	return module;
}

void module_set_code(struct module *module, struct saved_code saved)
{
	module->managed->saved = saved;
}

struct module *module_open(const struct code_object *object, int fd,
			   const struct symbol_search *search, struct saved_code saved)
{
	struct module *module = must_calloc(1, sizeof(*module));
	*module = (struct module){object, search, saved, .status = {SYMBOLS_NONE, object->problem}};
	if (object->function)
		module->status.level = SYMBOLS_NAMES;
	if (object->kind == OBJECT_KERNEL) {
		open_kernel(module, fd);
	} else if (object->kind == OBJECT_NATIVE || object->kind == OBJECT_VDSO) {
		open_elf(module, fd);
	} else if (object->kind == OBJECT_ASSEMBLY) {
		open_managed(module, ARENA_NEW(&module->arena, struct assembly, 1));
		assembly_open(module->managed->assembly, object, fd, search);
	} else {
		close_descriptor(&fd);
	}
	module->variables = (struct variables){
		&module->binary.elf, &module->debug_file.elf,
		module->status.level == SYMBOLS_LINES ? module->debug_info.dwarf : NULL};
	symbol_table_finish(&module->symbols);
	return module;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	if (module->managed)
		managed_module_deinit(module->managed);
	map_deinit(&module->function_by_start);
	map_deinit(&module->saved_code_taken);
	variables_deinit(&module->variables);
	code_picker_deinit(&module->picker);
	debug_info_deinit(&module->debug_info);
	imports_deinit(&module->imports);
	frame_table_deinit(&module->frames);
	symbol_table_deinit(&module->symbols);
	buffer_deinit(&module->kernel_symbols);
	owned_elf_deinit(&module->mini_debug);
	owned_elf_deinit(&module->supplement);
	owned_elf_deinit(&module->debug_file);
	owned_elf_deinit(&module->binary);
	arena_deinit(&module->arena);
	free(module);
}

struct symbol_status module_status(const struct module *module)
{
	if (module->managed)
		return managed_module_status(module->managed);
	return (struct symbol_status){module->status.level,
				      module->debug_info.problem ?: module->status.problem};
}

bool module_has_binary(const struct module *module)
{
	if (module->managed)
		return module->managed->assembly && module->managed->assembly->fd >= 0;
	return module->binary.elf.elf != NULL;
}

static struct extent extent_at(const struct module *module, struct image_addr address)
{
	struct go_function go_function;
	if (go_table_find(&module->go, address, &go_function))
		return (struct extent){go_function.range, .go_name = go_function.name};
	const struct stub *stub = imports_stub_at(&module->imports, address);
	if (stub)
		return (struct extent){stub->range, .stub = stub};
	const struct symbol *symbol = symbol_table_find(&module->symbols, address);
	if (symbol && symbol->has_size)
		return (struct extent){symbol->range, symbol};

	struct image_range bounds = {0};
	struct frame_entry entry;
	const struct code_range *saved = saved_code_at(module->saved, address);
	if (frame_table_find(&module->frames, address, &entry))
		bounds = entry.range;
	else if (saved)
		bounds = saved->function;
	/* A symbol without a size must not lend its name to the unnamed functions after it. */
	if (symbol && bounds.start.v <= symbol->range.start.v)
		return (struct extent){bounds.end.v ? bounds : symbol->range, symbol};
	return (struct extent){bounds};
}

static struct function_description describe_symbol(struct module *module, const char *symbol)
{
	const char *plain = symbol_without_suffixes(&module->arena, symbol);
	const char *demangled = demangle(&module->arena, plain);
	return (struct function_description){.name = demangled ?: plain,
					     .symbol = demangled ? plain : NULL};
}

static const char *name_import(struct module *module, const struct import *import)
{
	const struct symbol *local = import && !import->symbol
					     ? symbol_table_find(&module->symbols, import->local)
					     : NULL;
	const char *symbol = local ? local->name : import ? import->symbol : NULL;
	return symbol && *symbol ? describe_symbol(module, symbol).name : NULL;
}

static const struct function_description *
describe_extent(struct module *module, struct extent extent, struct image_addr address)
{
	uint64_t start = extent.symbol	      ? extent.symbol->range.start.v
			 : extent.range.end.v ? extent.range.start.v
					      : address.v;
	struct function_description *function = map_get_pointer(&module->function_by_start, start);
	if (function)
		return function;
	function = ARENA_NEW(&module->arena, struct function_description, 1);
	const char *import = extent.stub ? name_import(module, extent.stub->import) : NULL;
	if (import)
		function->name = arena_format(&module->arena, "%s@plt", import);
	else if (extent.go_name)
		function->name = extent.go_name;
	else if (extent.symbol)
		*function = describe_symbol(module, extent.symbol->name);
	else if (module->object->kind == OBJECT_KERNEL)
		function->name = module->object->path;
	else
		function->name = arena_format(&module->arena, "%s+0x%" PRIx64,
					      path_base_name(module->object->path), start);
	map_put_pointer(&module->function_by_start, start, function);
	return function;
}

static void locate_native(struct module *module, struct image_addr address,
			  location_list *locations)
{
	debug_info_locate(&module->debug_info, address, locations);
	struct function_description *outermost = &locations->items[0].function;
	if (module->object->function) {
		outermost->name = module->object->function;
	} else {
		struct extent extent = extent_at(module, address);
		const struct function_description *linked =
			describe_extent(module, extent, address);
		/* A C library exports `malloc`, and calls it `__libc_malloc` only among its own. */
		if (!outermost->name)
			*outermost = *linked;
		else if (extent.symbol && extent.symbol->is_global && !linked->symbol &&
			 *outermost->name == '_')
			outermost->name = linked->name;
	}
}

void module_locate(struct module *module, struct image_addr address, struct arena *arena,
		   struct named_frame *frame)
{
	AUTO_VECTOR location_list locations = {0};
	if (module->managed)
		vector_push(&locations, managed_module_locate(module->managed, address));
	else if (is_in_data(&module->variables, address))
		vector_push(&locations, (struct location){variables_describe(
						&module->variables, address, &module->arena)});
	else if (!go_names_locate(&module->go, address, &locations))
		locate_native(module, address, &locations);
	frame->depth = locations.count;
	frame->locations = arena_copy_items(arena, &locations);
}

static struct code_range take_saved_code(struct module *module, struct image_addr address)
{
	const struct code_range *saved = saved_code_at(module->saved, address);
	if (!saved || map_get(&module->saved_code_taken, saved->start.v))
		return (struct code_range){0};
	map_put(&module->saved_code_taken, saved->start.v, true);
	return *saved;
}

static struct code_range take_binary_code(struct module *module, struct image_addr address,
					  uint64_t allowance, struct arena *arena)
{
	const struct elf_file *binary = &module->binary.elf;
	struct image_range function = extent_at(module, address).range;
	if (elf_isa(binary) == ISA_OTHER || !image_range_has(function, address))
		return (struct code_range){0};
	struct image_range picked =
		code_picker_pick(&module->picker, binary, function, address, allowance);
	size_t size = picked.end.v - picked.start.v;
	void *code = arena_alloc(arena, size, 1);
	bool is_sound = size && elf_read(binary, picked.start, code, size) &&
			file_has_stamp(binary->fd, module->binary_stamp);
	return (struct code_range){picked.start, bytes_of(code, is_sound ? size : 0),
				   .function = function, .isa = elf_isa(binary)};
}

static const char *name_target(struct module *module, struct instruction instruction,
			       struct image_range own)
{
	if (instruction.target_kind == TARGET_SLOT)
		return name_import(module, imports_of_slot(&module->imports, instruction.target));
	bool stays_inside =
		image_range_has(own, instruction.target) && instruction.flow != FLOW_CALL;
	if (instruction.target_kind == TARGET_NONE || stays_inside)
		return NULL;
	struct extent extent = extent_at(module, instruction.target);
	return extent.symbol || extent.stub || extent.go_name
		       ? describe_extent(module, extent, instruction.target)->name
		       : NULL;
}

static const char *line_at(struct module *module, struct image_addr address, uint32_t *line)
{
	AUTO_VECTOR location_list locations = {0};
	if (!go_names_locate(&module->go, address, &locations))
		return debug_info_line(&module->debug_info, address, line);
	*line = vector_last(&locations)->line;
	return vector_last(&locations)->file;
}

bool module_take_code(struct module *module, struct image_addr address, uint64_t allowance,
		      struct arena *arena, struct code_range *range)
{
	if (module->managed)
		return managed_module_take_code(module->managed, address, allowance, arena, range);
	*range = module_has_binary(module) ? take_binary_code(module, address, allowance, arena)
					   : take_saved_code(module, address);
	struct bytes code = range->code;
	AUTO_VECTOR VECTOR(struct line_run) lines = {0};
	AUTO_VECTOR VECTOR(struct branch_target) targets = {0};
	struct line_run previous = {0};
	for (size_t offset = 0; offset < code.size;) {
		struct line_run run = {.offset = offset};
		run.file = line_at(module, (struct image_addr){range->start.v + offset}, &run.line);
		if (run.line != previous.line || run.file != previous.file)
			previous = *vector_push(&lines, run);
		struct instruction instruction = instruction_at(range, offset);
		const char *target = name_target(module, instruction, range->function);
		if (target)
			vector_push(&targets, (struct branch_target){offset, target});
		offset += instruction.size;
	}
	range->lines = arena_copy_items(arena, &lines);
	range->line_count = lines.count;
	range->targets = arena_copy_items(arena, &targets);
	range->target_count = targets.count;
	return code.size > 0;
}

bool module_read_source(struct module *module, const char *path, struct arena *arena,
			struct source_text *source)
{
	if (module->managed && !module->search->omit_sources)
		return assembly_read_source(module->managed->assembly, path, arena, source);
	return !module->search->omit_sources &&
	       source_file_read(path, module->object, module->search,
				module->debug_file.is_downloaded, arena, source);
}
