#include "runtimes/v8/layout.h"

#include "runtimes/exports.h"
#include "runtimes/v8/heap.h"
#include "unwind/table.h"

#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define VERSION_FIELD "_ZN2v88internal7Version6"

enum {
	SMALLEST_BUILTINS = 256 << 10,
	MOST_BYTECODES = 256,
};

static const struct v8_release releases[] = {
	{11, 3, 20, 24, 16, 32, 52, 32, 16, 24, 48, 56, .has_debug_info_for_script = true},
	{12, 4, 22, 32, 16, 32, 52, 24, 8, 16, 48, 52},
	{13, 6, 24, 32, 24, 40, 60, 24, 8, 16, 52, 56, false, true, true, false, true},
	{14, 6, 26, 32, 24, 40, 60, 24, 8, 16, 52, 56, false, true, true, true, true},
};

/* They are generated when V8 is built, and are the one long stretch without unwind tables. */
static struct image_range find_builtins(const struct frame_table *frames)
{
	const struct frame_index_entry *last = NULL;
	struct image_range widest = {0};
	struct frame_entry entry;
	vector_each(next, &frames->eh_frame.index) {
		if (last && next->start - last->start > SMALLEST_BUILTINS &&
		    frame_table_find_below(frames, (struct image_addr){last->start}, &entry) &&
		    next->start > entry.range.end.v + (widest.end.v - widest.start.v))
			widest = (struct image_range){entry.range.end, {next->start}};
		last = next;
	}
	return widest;
}

static bool read_constants(struct v8_layout *layout, const struct symbol_table *exports,
			   const struct elf_file *file)
{
	int32_t word_size = 0;
	const struct {
		const char *name;
		int32_t *value;
	} constants[] = {
#define X(type, name) {"v8dbg_type_" name "_TYPE", &layout->types.type},
		V8_TYPES(X)
#undef X
			{"v8dbg_TaggedSize", &word_size},
		{"v8dbg_class_BytecodeArray__data__uintptr_t", &layout->bytecode_header},
		{"v8dbg_class_InstructionStream__instruction_start__uintptr_t",
		 &layout->code_header},
		{"v8dbg_CodeKindBaseline", &layout->baseline_kind},
		{"v8dbg_frametype_StubFrame", &layout->stub_frame_type},
		{"v8dbg_DeoptimizationDataLiteralArrayIndex", &layout->literals_index},
		{"v8dbg_DeoptimizationDataInliningPositionsIndex", &layout->inlinings_index},
	};
	array_each(constant, constants)
		if (!exports_read(exports, file, constant->name, constant->value, sizeof(int32_t)))
			return false;
	return word_size == sizeof(uint64_t) && layout->code_header > 0 &&
	       layout->code_header <= 64;
}

bool v8_layout_read(struct v8_layout *layout, const struct runtime *runtime)
{
	const struct elf_file *file = runtime->library;
	AUTO(symbol_table) struct symbol_table exports = {0};
	exports_add(&exports, file, SHT_DYNSYM, "v8dbg_", VERSION_FIELD);
	int32_t major = 0, minor = 0;
	exports_read(&exports, file, VERSION_FIELD "major_E", &major, sizeof(major));
	exports_read(&exports, file, VERSION_FIELD "minor_E", &minor, sizeof(minor));
	*layout = (struct v8_layout){.builtins = find_builtins(&runtime->library_rules->frames)};
	array_each(release, releases)
		if (release->major == major && release->minor == minor)
			layout->release = *release;
	return layout->release.major && file->machine == EM_X86_64 && layout->builtins.end.v &&
	       read_constants(layout, &exports, file);
}

struct v8_recipe v8_layout_recipe(const struct v8_layout *layout)
{
	const struct v8_release *release = &layout->release;
	return (struct v8_recipe){release->function_shared,
				  release->shared_script,
				  release->shared_id,
				  SCRIPT_ID,
				  MAP_INSTANCE_TYPE,
				  release->has_debug_info_for_script ? layout->types.debug_info : 0,
				  DEBUG_INFO_SCRIPT};
}

struct bytes v8_read_bytecode_sizes(const struct runtime *runtime, struct arena *arena)
{
	AUTO(symbol_table) struct symbol_table exports = {0};
	exports_add(&exports, runtime->library, SHT_DYNSYM, BYTECODE_SIZES);
	if (!exports.count)
		exports_add(&exports, runtime->library, SHT_SYMTAB, BYTECODE_SIZES);
	uint8_t sizes[3 * MOST_BYTECODES];
	struct image_range range = exports.count ? exports.items[0].range : (struct image_range){0};
	uint64_t size = range.end.v - range.start.v;
	return size <= sizeof(sizes) && elf_read(runtime->library, range.start, sizes, size)
		       ? arena_copy_bytes(arena, bytes_of(sizes, size))
		       : (struct bytes){0};
}
