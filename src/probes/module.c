#include "probes/module.h"

#include "base/cursor.h"

enum {
	LARGEST_CODE = 1 << 30
};

static void find_segments(struct probed_module *module)
{
	module->image.start.v = UINT64_MAX;
	vector_each(segment, &module->table->file->segments) {
		if (segment->p_type != PT_LOAD)
			continue;
		module->image.start.v = MIN(module->image.start.v, segment->p_vaddr);
		module->image.end.v = MAX(module->image.end.v, segment->p_vaddr + segment->p_memsz);
		if ((segment->p_flags & (PF_X | PF_W)) == PF_X &&
		    segment->p_filesz > module->code.end.v - module->code.start.v) {
			module->code = (struct image_range){{segment->p_vaddr},
							    {segment->p_vaddr + segment->p_filesz}};
			module->code_offset = segment->p_offset;
		}
	}
}

static void read_dynamic_section(struct probed_module *module)
{
	struct elf_file *file = module->table->file;
	const GElf_Phdr *segment = elf_segment_of_type(file, PT_DYNAMIC);
	struct cursor entries = cursor_over(
		segment ? elf_load(file, (struct image_addr){segment->p_vaddr}, segment->p_filesz)
			: (struct bytes){0});
	module->is_static = !elf_segment_of_type(file, PT_INTERP);
	for (uint64_t tag; (tag = take_u64(&entries));) {
		uint64_t value = take_u64(&entries);
		module->is_static &= tag != DT_NEEDED && tag != DT_SONAME;
		if (tag == DT_TEXTREL || (tag == DT_FLAGS && (value & DF_TEXTREL)))
			module->refusal = "the loader changes its code; build it with -fPIC";
	}
}

static bool load_code(struct probed_module *module)
{
	size_t size = module->code.end.v - module->code.start.v;
	if (!size || module->image.end.v - module->image.start.v > LARGEST_CODE ||
	    size > LARGEST_CODE) {
		module->refusal =
			size ? "it is larger than a jump reaches" : "its code is writable";
		return false;
	}
	vector_extend_to(&module->bytes, size);
	if (!elf_read(module->table->file, module->code.start, module->bytes.items, size))
		module->refusal = "its file could not be read";
	return !module->refusal;
}

void probed_module_init(struct probed_module *module, struct unwind_table *table,
			struct function_choice choice)
{
	*module = (struct probed_module){table};
	find_segments(module);
	read_dynamic_section(module);
	module_list_functions(module);
	bool is_wanted = choice.is_chosen;
	vector_each(function, &module->functions)
		is_wanted |= function->is_landmark;
	if (is_wanted && !module->refusal && load_code(module))
		module_scan_code(module);
	if (module->is_static && module->throws && !module->unwinder[UNWINDER_REGISTER_FRAMES].v)
		module->refusal =
			"it is static and throws exceptions, and its unwinder was not found; "
			"keep its symbols, or link it dynamically";
	if (!is_wanted || module->refusal) {
		vector_free(&module->functions);
		return;
	}
	vector_each(function, &module->functions)
		function->is_chosen = !function->is_fragment && choice.is_chosen &&
				      choice.is_chosen(choice.context, function->name);
	module_place_windows(module);
}

void probed_module_deinit(struct probed_module *module)
{
	buffer_deinit(&module->bytes);
	vector_free(&module->functions);
	vector_free(&module->branches);
}
