#include "collector/agents/patcher.h"

#include <sys/stat.h>

#include "base/text.h"
#include "collector/agents/modules.h"
#include "collector/mapped_file.h"
#include "probes/trampolines.h"
#include "runtimes/runtime.h"

enum {
	PAGE = 4096,
	LOWEST_AREA = 1 << 16,
	FARTHEST_AREA = 0x7f000000,
};

static uint64_t page_above(uint64_t address)
{
	return (address + PAGE - 1) / PAGE * PAGE;
}

static void refuse_module(struct guest_house *house, const struct mapped_object *object,
			  const char *reason)
{
	AUTO_FREE char *text = must_format("%s was not traced, as %s", object->record.path, reason);
	house_note_untraced(house, 0, 0, text);
}

static frame_id frame_of(const struct patcher *patcher, const struct planned_module *module,
			 const struct probed_function *function)
{
	module->object->record.flags |= OBJECT_HAS_ONLY_ENTRIES;
	return stacks_intern_frame(&patcher->house->recorder->unwinder.stacks, module->object,
				   function->range.start);
}

frame_id patcher_frame(const struct patcher *patcher, uint32_t function)
{
	const struct planned_module *module = vector_floor(&patcher->modules, first_id, function);
	return module && function - module->first_id < module->probes.functions.count
		       ? frame_of(patcher, module,
				  &module->probes.functions.items[function - module->first_id])
		       : 0;
}

static void note_functions(struct patcher *patcher, const struct planned_module *module)
{
	struct stacks *stacks = &patcher->house->recorder->unwinder.stacks;
	vector_each(function, &module->probes.functions) {
		if (function->kind == PROBE_OF_LOADER && function->refusal)
			house_note_untraced(patcher->house, 0, 0,
					    "Libraries that are loaded later are not traced, as "
					    "this loader has no room for a probe");
		if (!function->is_chosen)
			continue;
		++*(function->refusal ? &patcher->untraced_functions : &patcher->traced_functions);
		if (function->refusal || function->caveat)
			house_note_untraced(
				patcher->house,
				stacks_intern_call(
					stacks,
					(struct stack){0, frame_of(patcher, module, function)}),
				function->refusal ? 0 : EVENT_ONLY_COUNTED,
				function->refusal ?: function->caveat);
	}
}

static const struct planned_module *plan_module(struct patcher *patcher,
						struct mapped_object *object, bool is_traced)
{
	uint64_t key = pack_pair(is_traced, object->local_id);
	if (map_get(&patcher->index_by_object, key))
		return &patcher->modules.items[map_get(&patcher->index_by_object, key) - 1];
	struct planned_module *module =
		vector_push(&patcher->modules,
			    (struct planned_module){object, .first_id = FIRST_TRACED_FUNCTION +
									patcher->ids_taken});
	map_put(&patcher->index_by_object, key, patcher->modules.count);
	struct probed_module *probes = &module->probes;
	probed_module_init(probes, &object->table,
			   (struct function_choice){&patcher->patterns,
						    is_traced ? patterns_choose_function : NULL});
	if ((module->first_id + probes->functions.count) >> FUNCTION_ID_BITS) {
		probes->refusal = "there are too many functions; choose some with --trace-module";
		probes->functions.count = 0;
	}
	patcher->ids_taken += probes->functions.count;
	if (is_traced && (probes->refusal || !probes->functions.count))
		refuse_module(patcher->house, object,
			      probes->refusal ?: "it has neither symbols nor an unwind table");
	note_functions(patcher, module);
	AUTO(trampolines) struct trampolines trial = {0};
	trampolines_write(&trial, probes);
	module->area_size = trial.patches.count ? page_above(trial.code.count) : 0;
	return module;
}

/* Just below the module if it can be, or else as far above as a jump reaches, to leave the heap
 * room. */
static uint64_t find_area(const guest_mapping_list *mappings, uint64_t low, uint64_t high,
			  size_t size)
{
	uint64_t below = 0, above = 0, gap_start = LOWEST_AREA;
	vector_each(mapping, mappings) {
		uint64_t gap_end = MIN(mapping->start, (low + FARTHEST_AREA) / PAGE * PAGE);
		if (!mapping->is_stack && gap_end >= gap_start + size &&
		    gap_end - size + FARTHEST_AREA >= high)
			*(gap_end <= low ? &below : &above) = gap_end - size;
		gap_start = MAX(gap_start, mapping->end);
	}
	return below ?: above;
}

static bool write_patches(const struct patcher *patcher, const struct planned_module *module,
			  const guest_mapping_list *mappings, const struct guest_mapping *code,
			  struct answer *answer)
{
	const struct probed_module *probes = &module->probes;
	uint64_t bias =
		code->start - code->file_offset + probes->code_offset - probes->code.start.v;
	/* A program may map a part of some file's code for reasons of its own. */
	if (!module->area_size || bias + probes->code.start.v < code->start ||
	    bias + probes->code.end.v > code->end)
		return false;
	AUTO(trampolines)
	struct trampolines out = {bias,
				  find_area(mappings, bias + probes->image.start.v,
					    bias + probes->image.end.v, module->area_size),
				  module->first_id};
	trampolines_write(&out, probes);
	vector_extend_to(&out.code, module->area_size);
	struct patch_file file = {{code->start, code->end - code->start, out.area,
				   module->area_size, module->object->local_id},
				  out.patches.count};
	for (size_t i = 0; i < UNWINDER_FUNCTION_COUNT; i++)
		file.unwinder[i] = probes->unwinder[i].v ? bias + probes->unwinder[i].v : 0;
	const struct bytes parts[] = {
		bytes_of(&file, sizeof(file)),
		bytes_of(out.patches.items, out.patches.count * sizeof(struct patch)),
		buffer_bytes(&out.code)};
	if (!out.area || out.is_out_of_reach)
		refuse_module(patcher->house, module->object,
			      "there is no free memory within a jump of it");
	else if ((answer->file = mapped_file_sealed(parts, ARRAY_SIZE(parts))) < 0)
		refuse_module(patcher->house, module->object,
			      "attune could not write its probes (see ulimit -f and -n)");
	return answer->file >= 0;
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat status;
	return fstat(fd, &status) == 0 && status.st_dev == other->st_dev &&
	       status.st_ino == other->st_ino;
}

/* Such a runtime finds its frames by their return addresses. */
static bool has_jit_runtime(const guest_mapping_list *mappings)
{
	vector_each(mapping, mappings) {
		struct mapped_object *object = mapping->object;
		const struct runtime_ops *runtime = object ? object_runtime(object) : NULL;
		if (runtime && (runtime->walk || runtime->locate))
			return true;
	}
	return false;
}

static bool find_unloaded(struct bytes applied, const guest_mapping_list *mappings,
			  struct answer *answer)
{
	const struct patched_module *modules = (const void *)applied.data;
	for (size_t i = 0; i < applied.size / sizeof(*modules); i++) {
		/* While any of its code may be there, so must its trampolines. */
		const struct guest_mapping *mapping =
			vector_floor(mappings, start, modules[i].code + modules[i].code_size - 1);
		if (!mapping || mapping->end <= modules[i].code) {
			answer->values[0] = PATCHES_TO_FORGET;
			answer->values[1] = i;
			return true;
		}
	}
	return false;
}

static bool overlaps_applied(struct bytes applied, const struct guest_mapping *mapping)
{
	const struct patched_module *modules = (const void *)applied.data;
	for (size_t i = 0; i < applied.size / sizeof(*modules); i++)
		if (mapping->start < modules[i].code + modules[i].code_size &&
		    mapping->end > modules[i].code)
			return true;
	return false;
}

void patcher_answer(struct patcher *patcher, const struct guest *guest, uint32_t tid,
		    struct bytes applied, struct answer *answer)
{
	AUTO_VECTOR guest_mapping_list mappings = {0};
	guest_list_mappings(guest, tid, &mappings);
	if (!mappings.count)
		house_note_untraced(
			patcher->house, 0, 0,
			"A process was not traced, as this user may not read its mappings");
	if (!mappings.count || find_unloaded(applied, &mappings, answer))
		return;
	AUTO_FREE char *link = must_format("/proc/%u/exe", tid);
	struct stat program = {0};
	stat(link, &program);
	bool is_managed = has_jit_runtime(&mappings);
	vector_each(mapping, &mappings) {
		struct mapped_object *object = mapping->object;
		if (!object || !object->record.path || *object->record.path != '/' ||
		    overlaps_applied(applied, mapping) ||
		    text_starts_with(path_base_name(object->record.path), "libattune-"))
			continue;
		bool is_traced = patterns_choose_module(&patcher->patterns, object->record.path,
							is_same_file(object->fd, &program));
		const char *refusal =
			is_managed ? "its process runs Java, .NET or JavaScript, whose runtimes "
				     "read return addresses"
			: !object_unwind_table(object) || elf_isa(&object->file) != ISA_X86_64
				? object->record.problem ?: "it is no x86-64 code"
			: applied.size >= MOST_PATCHED_MODULES * sizeof(struct patched_module)
				? "its process has too many modules"
				: NULL;
		if (refusal && is_traced)
			refuse_module(patcher->house, object, refusal);
		if (!refusal && write_patches(patcher, plan_module(patcher, object, is_traced),
					      &mappings, mapping, answer)) {
			answer->values[0] = PATCHES_TO_APPLY;
			return;
		}
	}
}

void patcher_hear_of_failure(const struct patcher *patcher, const struct guest *guest,
			     struct news *news)
{
	const struct mapped_object *object = house_object(patcher->house, take_u64(&news->words));
	AUTO_FREE char *process = must_format("Some code of process %u", guest->pid);
	AUTO_FREE char *text =
		must_format("%s was not traced, as it could not be patched (%s); a security policy "
			    "may forbid that",
			    object && object->record.path ? object->record.path : process,
			    strerror((int)take_u32(&news->words)));
	house_note_untraced(patcher->house, 0, 0, text);
}

void patcher_hear_of_method(struct patcher *patcher, const struct guest *guest,
			    struct told_method method)
{
	const struct plan *plan = patcher->house->plan;
	if (plan->agent_job != JOB_OF_CALLS || plan->traced_modules.size)
		return;
	AUTO_FREE char *name = must_format("%.*s", (int)method.name.size, method.name.data);
	const struct unwind_rule *unused;
	frame_id frame = patterns_choose_function(&patcher->patterns, name)
				 ? jit_list_frame_at(guest, method.address, false, &unused)
				 : 0;
	if (!frame)
		return;
	patcher->untraced_functions++;
	house_note_untraced(patcher->house,
			    stacks_intern_call(&patcher->house->recorder->unwinder.stacks,
					       (struct stack){0, frame}),
			    0, "it is generated code");
}

void patcher_deinit(struct patcher *patcher)
{
	vector_each(module, &patcher->modules)
		probed_module_deinit(&module->probes);
	vector_free(&patcher->modules);
	map_deinit(&patcher->index_by_object);
	patterns_deinit(&patcher->patterns);
}
