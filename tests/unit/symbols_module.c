/* What a module says of every instruction of real programs, against LLVM's reading of them. */
#include "support/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/text.h"
#include "binary/symbol_table.h"
#include "symbols/demangle.h"
#include "symbols/disassemble.h"
#include "symbols/module.h"

enum {
	MISTAKES_SHOWN = 10
};

struct opened {
	struct arena arena;
	struct code_object object;
	struct symbol_search search;
	struct elf_file file;
	struct module *module;
};

static void opened_init(struct opened *opened, const char *path)
{
	AUTO_FREE char *full_path = realpath(path, NULL);
	int fd = open_or_fail(path);
	*opened = (struct opened){.search.offline = true};
	assert_no_error(elf_file_open(&opened->file, fd));
	opened->object = (struct code_object){.kind = OBJECT_NATIVE,
					      .path = arena_strdup(&opened->arena, full_path),
					      .build_id = opened->file.build_id,
					      .stamp = file_stamp(fd)};
	opened->module = module_open(&opened->object, fd, &opened->search, (struct saved_code){0});
}

static void opened_deinit(struct opened *opened)
{
	module_close(opened->module);
	elf_file_deinit(&opened->file);
	arena_deinit(&opened->arena);
}

static struct named_frame locate(struct opened *opened, struct image_addr address)
{
	struct named_frame frame;
	module_locate(opened->module, address, &opened->arena, &frame);
	return frame;
}

typedef VECTOR(struct image_addr) address_list;

static void list_instructions(const struct elf_file *file, size_t stride, address_list *addresses)
{
	struct elf_section text = elf_section_named(file, ".text");
	struct bytes code = elf_section_bytes(text);
	struct image_addr start = {text.header.sh_addr};
	for (size_t offset = 0, count = 0; offset < code.size;
	     offset += instruction_at(&(struct code_range){start, code}, offset).size)
		if (count++ % stride == 0)
			vector_push(addresses, (struct image_addr){start.v + offset});
}

static void ask_llvm(const char *path, const address_list *addresses, struct buffer *answers)
{
	AUTO(buffer) struct buffer questions = {0};
	vector_each(address, addresses)
		put_format(&questions, "0x%" PRIx64 "\n", address->v);
	AUTO_CLOSE int input = file_holding(buffer_bytes(&questions));
	AUTO_CLOSE int output = file_holding(BYTES_LITERAL(""));
	pid_t pid = fork();
	if (pid == 0) {
		lseek(input, 0, SEEK_SET);
		dup2(input, STDIN_FILENO);
		dup2(output, STDOUT_FILENO);
		unsetenv("DEBUGINFOD_URLS");
		execlp("llvm-symbolizer", "llvm-symbolizer", "--no-demangle", "--obj", path, NULL);
		_exit(127);
	}
	int status;
	require(waitpid(pid, &status, 0) == pid && status == 0);
	require(file_read_all(output, SIZE_MAX, answers));
}

/* LLVM names a real function by any of its symbols, and one with no linkage name without scopes. */
static bool is_same_name(struct arena *arena, const char *ours, const char *theirs, bool is_inlined)
{
	const char *symbol = symbol_without_suffixes(arena, theirs);
	if (text_starts_with(symbol, "__GI_")) /* glibc's mark on the names that it uses inside */
		symbol += strlen("__GI_");
	const char *demangled = demangle(arena, symbol);
	if (!is_inlined)
		return *ours;
	return demangled ? text_equal(ours, demangled) : text_ends_with(ours, symbol);
}

/* An answer is a name and a "FILE:LINE:COLUMN" for each function, innermost first. */
static bool agrees(struct arena *arena, struct named_frame frame, char **answers)
{
	bool is_same = true;
	size_t depth = 0;
	for (char *name; (name = strsep(answers, "\n")) && *name; depth++) {
		char *place = strsep(answers, "\n");
		const char *file = path_base_name(strsep(&place, ":"));
		require(place);
		uint32_t line = strtoul(place, NULL, 10);
		if (depth >= frame.depth)
			continue;
		const struct location *ours = &frame.locations[frame.depth - 1 - depth];
		is_same &=
			ours->line == line &&
			(!line || (ours->file && text_equal(path_base_name(ours->file), file))) &&
			is_same_name(arena, ours->function.name, name, depth + 1 < frame.depth);
	}
	return is_same && depth == frame.depth;
}

static void compare_with_llvm(const char *path, size_t stride)
{
	AUTO(opened) struct opened opened;
	opened_init(&opened, path);
	assert_int_equal(module_status(opened.module).level, SYMBOLS_LINES);
	AUTO_VECTOR address_list addresses = {0};
	list_instructions(&opened.file, stride, &addresses);
	AUTO(buffer) struct buffer answers = {0};
	ask_llvm(path, &addresses, &answers);

	char *rest = (char *)buffer_text(&answers);
	size_t inlined = 0, wrong = 0;
	vector_each(address, &addresses) {
		struct named_frame frame = locate(&opened, *address);
		inlined += frame.depth > 1;
		if (!agrees(&opened.arena, frame, &rest) && wrong++ < MISTAKES_SHOWN)
			print_error("%s differs at 0x%" PRIx64 "\n", path, address->v);
	}
	print_message("%s: %zu addresses, %zu in inlined code, %zu differ\n", path, addresses.count,
		      inlined, wrong);
	assert_int_equal(wrong, 0);
	assert_true(inlined > 100);
	assert_null(module_status(opened.module).problem);
}

static const char *const shapes[] = {
	"shapes-gcc",	"shapes-gcc-dwarf-4",	    "shapes-gcc-lto",	  "shapes-gcc-split",
	"shapes-clang", "shapes-clang-debug-frame", "shapes-clang-split",
};

TEST(every_instruction_of_cpp)
{
	array_each(path, shapes)
		compare_with_llvm(*path, 1);
}

TEST(libc_through_its_debug_package)
{
	compare_with_llvm(SYSTEM_LIBRARY("libc.so.6"), 17);
}

static void assert_has_functions(const char *path, const char *const *names)
{
	AUTO(opened) struct opened opened;
	opened_init(&opened, path);
	AUTO_VECTOR address_list addresses = {0};
	list_instructions(&opened.file, 1, &addresses);
	for (; *names; names++) {
		bool found = false;
		vector_each(address, &addresses) {
			struct named_frame frame = locate(&opened, *address);
			for (size_t i = 0; i < frame.depth; i++)
				found |= text_equal(frame.locations[i].function.name, *names);
		}
		if (!found)
			fail_because("%s has no %s", path, *names);
	}
}

TEST(names_are_the_same_from_both_compilers)
{
	array_each(path, shapes)
		assert_has_functions(
			*path, (const char *[]){"main", "label", "geometry::Grid<long>::sum",
						"geometry::Grid<long>::at",
						"geometry::(anonymous namespace)::Hidden::outer",
						"geometry::(anonymous namespace)::Hidden::inner",
						"label::Local::twice", NULL});
}

static const char *name_at(struct opened *opened, struct image_addr address)
{
	return locate(opened, address).locations[0].function.name;
}

TEST(libc_functions_have_their_public_names)
{
	AUTO(opened) struct opened opened;
	opened_init(&opened, SYSTEM_LIBRARY("libc.so.6"));
	AUTO(symbol_table) struct symbol_table exported = {0};
	require(symbol_table_add_elf(&exported, &opened.file, SHT_DYNSYM));
	array_each(name, ((const char *[]){"malloc", "free", "read", "write", "printf", "qsort_r",
					   "clock_gettime", "__libc_start_main", "fwrite"})) {
		const struct symbol *wanted = NULL;
		vector_each(symbol, &exported)
			if (symbol->is_global && text_equal(symbol->name, *name))
				wanted = symbol;
		require(wanted);
		assert_string_equal(name_at(&opened, wanted->range.start), *name);
	}
}

TEST(stripped_function_has_one_name)
{
	AUTO(opened) struct opened full, stripped;
	opened_init(&full, "shapes-gcc");
	opened_init(&stripped, "shapes-gcc-stripped");
	assert_true(module_status(stripped.module).level < SYMBOLS_NAMES);
	struct image_addr start = address_of_label(&full.file, "main");
	struct code_range range;
	require(module_take_code(full.module, start, UINT64_MAX, &full.arena, &range));
	AUTO_FREE char *name = must_format("shapes-gcc-stripped+0x%" PRIx64, start.v);
	for (size_t offset = 0; offset < range.code.size; offset++)
		assert_string_equal(name_at(&stripped, (struct image_addr){start.v + offset}),
				    name);
}

TEST(code_comes_once_with_lines_and_targets)
{
	AUTO(opened) struct opened opened;
	opened_init(&opened, "shapes-gcc");
	struct image_addr start = address_of_label(&opened.file, "main");
	struct code_range range;
	require(module_take_code(opened.module, (struct image_addr){start.v + 9}, UINT64_MAX,
				 &opened.arena, &range));
	assert_false(module_take_code(opened.module, start, UINT64_MAX, &opened.arena,
				      &(struct code_range){0}));
	assert_int_equal(range.start.v, start.v);
	assert_true(range.line_count > 10);
	for (size_t i = 0; i < range.line_count; i++) {
		struct named_frame frame =
			locate(&opened, (struct image_addr){start.v + range.lines[i].offset});
		assert_int_equal(range.lines[i].line, frame.locations[frame.depth - 1].line);
	}
	size_t found = 0;
	for (size_t i = 0; i < range.target_count; i++)
		found += text_equal(range.targets[i].name, "puts@plt") ||
			 text_equal(range.targets[i].name, "label");
	assert_int_equal(found, 2);
}

RUN_TESTS(cmocka_unit_test(every_instruction_of_cpp),
	  cmocka_unit_test(libc_through_its_debug_package),
	  cmocka_unit_test(names_are_the_same_from_both_compilers),
	  cmocka_unit_test(libc_functions_have_their_public_names),
	  cmocka_unit_test(stripped_function_has_one_name),
	  cmocka_unit_test(code_comes_once_with_lines_and_targets))
