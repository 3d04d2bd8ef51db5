#include "symbols/dotnet/managed_module.h"

#include <inttypes.h>

#include "base/text.h"
#include "symbols/code_picker.h"
#include "symbols/disassemble.h"
#include "symbols/dotnet/method_names.h"

#define IS_TAKEN UINT64_MAX

/* The machine code of one method. */
struct method_code {
	const struct assembly_method *method; /* NULL if it is not known */
	struct image_range range;
	il_map runs;
};

static void method_code_deinit(struct method_code *code)
{
	vector_free(&code->runs);
}

static bool is_precompiled(const struct managed_module *module)
{
	return module->object->kind == OBJECT_ASSEMBLY;
}

void managed_module_deinit(struct managed_module *module)
{
	ready_to_run_deinit(&module->precompiled);
	if (is_precompiled(module))
		assembly_deinit(module->assembly);
	map_deinit(&module->allowance_by_method);
	arena_deinit(&module->arena);
}

/* The runtime tells a compilation's name, whatever has become of its file. */
struct symbol_status managed_module_status(const struct managed_module *module)
{
	struct symbol_status status =
		module->assembly ? module->assembly->status : (struct symbol_status){SYMBOLS_NONE};
	if (!is_precompiled(module) && !text_equal(module->object->path, UNNAMED_JIT_MODULE))
		status.level = MAX(status.level, (enum symbol_level)SYMBOLS_NAMES);
	return status;
}

static void find_method(struct managed_module *module, struct image_addr address,
			struct method_code *code)
{
	const struct code_object *object = module->object;
	struct assembly *assembly = module->assembly;
	if (!is_precompiled(module)) {
		code->method = assembly ? assembly_method(assembly, object->token) : NULL;
		code->range.start = object->start;
		vector_extend_to(&code->runs, object->il_map.size / sizeof(struct il_run));
		if (code->runs.count)
			memcpy(code->runs.items, object->il_map.data,
			       code->runs.count * sizeof(struct il_run));
		return;
	}
	if (!module->has_loaded_methods)
		ready_to_run_load(&module->precompiled, &assembly->file, &assembly->metadata);
	module->has_loaded_methods = true;
	const struct precompiled_method *found = ready_to_run_find(&module->precompiled, address);
	if (!found)
		return;
	*code = (struct method_code){assembly_method(assembly, found->token), found->range};
	ready_to_run_il_map(&module->precompiled, found, &code->runs);
}

/* Code that the compiler has added goes with the statement before it. */
static struct location locate_in(const struct managed_module *module,
				 const struct method_code *code, struct image_addr address)
{
	const struct il_run *run =
		vector_floor(&code->runs, offset, address.v - code->range.start.v);
	while (run && run > code->runs.items && run->il_offset == IL_NONE)
		run--;
	return assembly_locate(module->assembly, code->method, run ? run->il_offset : IL_NONE);
}

static const char *name_told(const char *told, struct arena *arena)
{
	AUTO(buffer) struct buffer name = {0};
	put_told_method_name(&name, told);
	return arena_strdup(arena, buffer_text(&name));
}

struct location managed_module_locate(struct managed_module *module, struct image_addr address)
{
	AUTO(method_code) struct method_code code = {0};
	find_method(module, address, &code);
	if (code.method)
		return locate_in(module, &code, address);
	if (!is_precompiled(module))
		return (struct location){{name_told(module->object->function, &module->arena)}};
	/* What lies outside the methods of a sound file calls those of others. */
	if (module->precompiled.methods.count && !code.range.end.v)
		return (struct location){{"[import thunk]"}};
	return (struct location){
		{arena_format(&module->arena, "%s+0x%" PRIx64, path_base_name(module->object->path),
			      code.range.start.v ?: address.v)}};
}

static bool take_once_earned(struct managed_module *module, struct image_addr start, uint64_t size,
			     uint64_t allowance)
{
	uint64_t earned = map_get(&module->allowance_by_method, start.v) ?: FREE_ALLOWANCE;
	if (earned == IS_TAKEN || size > LARGEST_KEPT_FUNCTION)
		return false;
	earned += MIN(allowance, (uint64_t)LARGEST_KEPT_FUNCTION);
	map_put(&module->allowance_by_method, start.v, earned >= size ? IS_TAKEN : earned);
	return earned >= size;
}

static struct code_range take_bytes_of(struct managed_module *module, struct image_addr address,
				       uint64_t allowance, struct arena *arena)
{
	const struct code_range *saved = saved_code_at(module->saved, address);
	if (saved && (!is_precompiled(module) || module->assembly->fd < 0))
		return take_once_earned(module, saved->start, 0, 0) ? *saved
								    : (struct code_range){0};
	const struct precompiled_method *method = ready_to_run_find(&module->precompiled, address);
	uint64_t size = method ? method->range.end.v - method->range.start.v : 0;
	if (!size || !take_once_earned(module, method->range.start, size, allowance))
		return (struct code_range){0};
	struct bytes code = pe_read(&module->assembly->file, method->range.start.v,
				    arena_alloc(arena, size, 1), size);
	return (struct code_range){method->range.start, code, .function = method->range};
}

static void name_targets(struct managed_module *module, struct code_range *range,
			 struct arena *arena)
{
	AUTO_VECTOR VECTOR(struct branch_target) targets = {0};
	for (size_t i = 0; i < range->target_count; i++)
		vector_push(&targets,
			    (struct branch_target){range->targets[i].offset,
						   name_told(range->targets[i].name, arena)});
	for (size_t offset = 0; module->precompiled.methods.count && offset < range->code.size;) {
		struct instruction instruction = instruction_at(range, offset);
		const struct assembly_method *callee =
			instruction.target_kind == TARGET_SLOT
				? assembly_method(module->assembly,
						  ready_to_run_import(&module->precompiled,
								      instruction.target))
				: NULL;
		if (callee)
			vector_push(&targets,
				    (struct branch_target){offset, callee->function.name});
		offset += instruction.size;
	}
	range->targets = arena_copy_items(arena, &targets);
	range->target_count = targets.count;
}

bool managed_module_take_code(struct managed_module *module, struct image_addr address,
			      uint64_t allowance, struct arena *arena, struct code_range *range)
{
	*range = take_bytes_of(module, address, allowance, arena);
	if (!range->code.size)
		return false;
	AUTO(method_code) struct method_code code = {0};
	find_method(module, address, &code);
	AUTO_VECTOR VECTOR(struct line_run) lines = {0};
	vector_each(run, &code.runs) {
		struct location location =
			code.method
				? locate_in(module, &code,
					    (struct image_addr){code.range.start.v + run->offset})
				: (struct location){0};
		if (!lines.count || vector_last(&lines)->offset < run->offset)
			vector_push(&lines,
				    (struct line_run){run->offset, location.line, location.file});
	}
	range->lines = arena_copy_items(arena, &lines);
	range->line_count = lines.count;
	name_targets(module, range, arena);
	return true;
}
