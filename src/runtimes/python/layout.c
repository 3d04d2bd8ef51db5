#include "runtimes/python/layout.h"

#include "binary/x86.h"
#include "runtimes/exports.h"
#include "unwind/table.h"

enum {
	OLDEST_MINOR = 9,
	FIRST_MINOR_WITH_OFFSETS = 13,
	NEWEST_MINOR = 15,
	FINAL_RELEASE = 0xf0,
	LARGEST_LOOP = 1 << 20,
};

/* These keep their structs for all their patch releases. The rest is in `set_common_offsets`. */
static const struct python_recipe before_offsets[] = {
	{32, .threads = 8, .thread_pointer = 176, .top_frame = 24, .caller = 24, .code = 32,
	 .place = 104, .first_local = 360, .name = 112, .file = 104, .lines = 120, .first_line = 40,
	 .ascii_header = 48, .text_header = 72, .place_scale = 1},
	{32, .threads = 8, .thread_pointer = 176, .top_frame = 24, .caller = 24, .code = 32,
	 .place = 96, .first_local = 352, .name = 112, .file = 104, .lines = 120, .first_line = 40,
	 .ascii_header = 48, .text_header = 72, .place_scale = 2},
	{40, .threads = 16, .thread_pointer = 152, .cframe = 56, .top_frame = 8, .outer_cframe = 16,
	 .caller = 48, .code = 32, .place = 56, .first_local = 72, .entry_mark = 68, .name = 128,
	 .file = 112, .lines = 136, .first_line = 72, .instructions = 184, .ascii_header = 48,
	 .text_header = 72, .anchor = ANCHOR_IN_CFRAME},
	{40, .threads = 72, .thread_pointer = 136, .cframe = 56, .caller = 8, .place = 56,
	 .first_local = 72, .entry_mark = 70, .name = 128, .file = 112, .lines = 136,
	 .first_line = 68, .instructions = 192, .ascii_header = 40, .text_header = 56,
	 .anchor = ANCHOR_ENTRY_FRAME},
};

/* At which words of _Py_DebugOffsets its groups start. That changes with each minor version. */
static const struct offset_groups {
	uint8_t thread, thread_pointer, frame, code, object, text;
} groups[] = {{19, 24, 28, 34, 44, 67}, {22, 27, 31, 39, 50, 77}, {22, 30, 39, 47, 58, 89}};

static void set_common_offsets(struct python_recipe *recipe)
{
	recipe->next_thread = 8;
	recipe->object_header = 16;
	recipe->text_kind_shift = 2;
}

static bool read_offsets(struct python_layout *layout, const struct elf_file *file)
{
	uint64_t words[96];
	struct offset_groups at = groups[layout->minor - FIRST_MINOR_WITH_OFFSETS];
	if (!elf_read(file, layout->runtime_state.start, words, sizeof(words)) ||
	    memcmp(words, "xdebugpy", sizeof(*words)) != 0)
		return false;
	layout->has_gil = !words[2];
	layout->recipe = (struct python_recipe){
		.interpreters = words[5],
		.next_interpreter = words[8],
		.threads = words[9],
		.next_thread = words[at.thread + 2],
		.top_frame = words[at.thread + 4],
		.thread_pointer = words[at.thread_pointer],
		.caller = words[at.frame + 1],
		.code = words[at.frame + 2],
		.place = words[at.frame + 3],
		.first_local = words[at.frame + 4],
		.entry_mark = words[at.frame + 5],
		.copy_index = layout->has_gil ? 0 : words[at.frame + 7],
		.file = words[at.code + 1],
		.name = words[at.code + 3],
		.lines = words[at.code + 4],
		.first_line = words[at.code + 5],
		.instructions = words[at.code + 9],
		.copies = layout->has_gil ? 0 : words[at.code + 10],
		.object_header = words[at.object + 1] + sizeof(uint64_t),
		.ascii_header = words[at.text + 3],
		.text_header = words[at.text + 3] + 2 * sizeof(uint64_t),
		.text_kind_shift = layout->has_gil ? 2 : 8,
		.anchor = ANCHOR_ENTRY_FRAME,
	};
	/* Without the GIL, 3.13 has changed its strings between releases. */
	return layout->has_gil || layout->minor > FIRST_MINOR_WITH_OFFSETS;
}

/* Before 3.11 no variable has the version, but each has added functions. */
static uint64_t version_of(const struct symbol_table *exports, const struct elf_file *file)
{
	uint64_t version = 0;
	if (exports_read(exports, file, "Py_Version", &version, sizeof(version)))
		return version;
	uint64_t minor = exports_find(exports, "PyGC_Enable")	  ? 10
			 : exports_find(exports, "PyCMethod_New") ? 9
								  : 0;
	return 3 << 24 | minor << 16 | FINAL_RELEASE;
}

/* It has no symbol in a stripped file, but only the loop's conditional jumps lead out to it. */
static struct image_range find_cold_part(const struct runtime *runtime, struct image_range loop)
{
	AUTO(buffer) struct buffer code = {0};
	vector_extend_to(&code, MIN(loop.end.v - loop.start.v, (uint64_t)LARGEST_LOOP));
	elf_read(runtime->library, loop.start, code.items, code.count);
	struct frame_entry entry;
	for (size_t at = 0; at < code.count;) {
		struct x86_instruction instruction =
			x86_decode(bytes_after(buffer_bytes(&code), at));
		at += instruction.size ?: 1;
		struct image_addr target = {loop.start.v + at + instruction.immediate};
		if (x86_is_conditional_jump(instruction) && !image_range_has(loop, target) &&
		    frame_table_find(&runtime->library_rules->frames, target, &entry))
			return entry.range;
	}
	return (struct image_range){0};
}

bool python_layout_read(struct python_layout *layout, const struct runtime *runtime)
{
	const struct elf_file *file = runtime->library;
	AUTO(symbol_table) struct symbol_table exports = {0};
	exports_add(&exports, file, SHT_DYNSYM, "");
	uint64_t version = version_of(&exports, file);
	const struct symbol *state = exports_find(&exports, "_PyRuntime");
	const struct symbol *code_type = exports_find(&exports, "PyCode_Type");
	const struct symbol *loop = exports_find(&exports, PYTHON_INTERPRETER_LOOP);
	*layout = (struct python_layout){version >> 24 == 3 ? (uint8_t)(version >> 16) : 0, true};
	if (!state || !code_type || !loop || elf_isa(file) != NATIVE_ISA ||
	    layout->minor < OLDEST_MINOR || layout->minor > NEWEST_MINOR ||
	    (version & FINAL_RELEASE) != FINAL_RELEASE)
		return false;
	layout->runtime_state = state->range;
	layout->loop = loop->range;
	if (layout->minor < FIRST_MINOR_WITH_OFFSETS) {
		layout->recipe = before_offsets[layout->minor - OLDEST_MINOR];
		set_common_offsets(&layout->recipe);
	} else if (!read_offsets(layout, file)) {
		return false;
	}
	if (layout->recipe.anchor == ANCHOR_NONE && file->machine == EM_X86_64)
		layout->cold_loop = find_cold_part(runtime, layout->loop);
	layout->recipe.interpreters += runtime->bias + state->range.start.v;
	layout->recipe.code_type = runtime->bias + code_type->range.start.v;
	return true;
}
