/*
 * Real files with seeded damage go through all that reads them. A crash or a hang fails the test,
 * and so does a broken promise of a header. ATTUNE_MUTATIONS asks for a longer run.
 */
#include "support/unit.h"

#include "symbols/module.h"
#include "unwind/expression.h"
#include "unwind/table.h"

enum {
	USUAL_MUTATIONS = 1000,
	ADDRESSES_PER_FILE = 24,
	SECONDS_UNTIL_HUNG = 30,
};

struct region {
	size_t offset, size;
};

struct original {
	struct buffer bytes;
	/* So that a small header is hit as often as a large section. */
	VECTOR(struct region) regions;
	struct image_range text;
};

static void original_init(struct original *original, const char *path)
{
	*original = (struct original){0};
	AUTO_CLOSE int fd = open_or_fail(path);
	require(file_read_all(fd, SIZE_MAX, &original->bytes));
	AUTO(elf_file) struct elf_file file = {0};
	assert_no_error(elf_file_open(&file, fd));
	GElf_Ehdr header;
	gelf_getehdr(file.elf, &header);
	vector_push(&original->regions, (struct region){0, sizeof(header)});
	vector_push(&original->regions,
		    (struct region){header.e_phoff, header.e_phnum * sizeof(GElf_Phdr)});
	for (size_t i = 1; i < header.e_shnum; i++) {
		GElf_Shdr section = elf_section_at_index(&file, i).header;
		if (section.sh_type == SHT_NOBITS || !section.sh_size)
			continue;
		vector_push(&original->regions,
			    (struct region){header.e_shoff + i * sizeof(section), sizeof(section)});
		vector_push(&original->regions,
			    (struct region){section.sh_offset, section.sh_size});
		vector_push(&original->regions,
			    (struct region){section.sh_offset, MIN(section.sh_size, 256U)});
	}
	original->text = elf_section_range(elf_section_named(&file, ".text"));
}

static void original_deinit(struct original *original)
{
	buffer_deinit(&original->bytes);
	vector_free(&original->regions);
}

static int damaged_copy(const struct original *original, uint64_t *seed)
{
	AUTO(buffer) struct buffer copy = {0};
	put_bytes(&copy, buffer_bytes(&original->bytes));
	for (uint64_t places = 1 + random_below(seed, 6); places--;) {
		struct region region =
			original->regions.items[random_below(seed, original->regions.count)];
		for (uint64_t hits = 1 + random_below(seed, 1 + region.size / 512); hits--;) {
			size_t at = random_below(seed, region.size);
			size_t size = MIN((size_t)1 << random_below(seed, 4), region.size - at);
			uint8_t *place = copy.items + region.offset + at;
			uint8_t values[] = {0, 0xff, 0x80, *place + 1, random_below(seed, 256)};
			memset(place, values[random_below(seed, ARRAY_SIZE(values))], size);
		}
	}
	if (random_below(seed, 50) == 0)
		copy.count = random_below(seed, copy.count);
	return file_holding(buffer_bytes(&copy));
}

static void check_recovery(const struct recovery *recovery)
{
	require(recovery->target < REGISTER_COUNT);
	struct frame_state state = {.registers.known = ALL_REGISTERS,
				    &(struct stack_copy){.bytes = WORDS(0, 1, 2, 3)}};
	if (recovery->kind == RECOVER_EXPRESSION || recovery->kind == RECOVER_LOAD_EXPRESSION)
		expression_evaluate(bytes_of(recovery->expression, recovery->expression_size),
				    &state, NULL);
}

static void unwind_all(int fd, const struct image_addr *addresses)
{
	AUTO(elf_file) struct elf_file file = {0};
	error_free(elf_file_open(&file, fd));
	if (!file.elf)
		return;
	AUTO(unwind_table) struct unwind_table table;
	unwind_table_init(&table, &file);
	for (size_t i = 0; i < ADDRESSES_PER_FILE; i++) {
		const struct unwind_rule *rule = unwind_table_rule(&table, addresses[i], i % 2);
		if (!rule)
			continue;
		check_recovery(&rule->cfa);
		for (size_t j = 0; j < rule->count; j++)
			check_recovery(&rule->registers[j]);
	}
}

/* Reads every text to its end, as storing it would. */
static void check_texts(const struct location *location)
{
	AUTO(buffer) struct buffer texts = {0};
	require(location->function.name && *location->function.name);
	array_each(text, ((const char *[]){location->function.name, location->function.symbol,
					   location->function.file, location->file}))
		put_cstr(&texts, *text);
}

/* Takes over `fd`. */
static struct symbol_status name_all(int fd, const struct image_addr *addresses)
{
	struct code_object object = {
		.kind = OBJECT_NATIVE, .path = "/nonexistent/damaged", .stamp = file_stamp(fd)};
	struct symbol_search search = {.offline = true};
	struct module *module = module_open(&object, fd, &search, (struct saved_code){0});
	AUTO(arena) struct arena arena = {0};
	for (size_t i = 0; i < ADDRESSES_PER_FILE; i++) {
		struct named_frame frame;
		module_locate(module, addresses[i], &arena, &frame);
		require(frame.depth > 0);
		for (size_t j = 0; j < frame.depth; j++)
			check_texts(&frame.locations[j]);
		struct code_range range;
		if (i % 8 == 0 &&
		    module_take_code(module, addresses[i], UINT64_MAX, &arena, &range))
			require(addresses[i].v - range.start.v < range.code.size);
	}
	struct symbol_status status = module_status(module);
	module_close(module);
	return status;
}

static void damage(const char *path)
{
	AUTO(original) struct original original;
	original_init(&original, path);
	const char *asked = getenv("ATTUNE_MUTATIONS");
	uint64_t count = asked ? strtoull(asked, NULL, 10) : USUAL_MUTATIONS;
	uint64_t noticed = 0;
	for (uint64_t round = 0; round < count; round++) {
		alarm(SECONDS_UNTIL_HUNG);
		uint64_t seed = round << 32;
		struct image_addr addresses[ADDRESSES_PER_FILE];
		array_each(address, addresses)
			address->v =
				original.text.start.v +
				random_below(&seed, original.text.end.v - original.text.start.v);
		int fd = damaged_copy(&original, &seed);
		unwind_all(fd, addresses);
		noticed += name_all(fd, addresses).problem != NULL;
	}
	alarm(0);
	/* The damage reaches the readers, and does not always stop them at the door. */
	assert_in_range(noticed, 1, count - 1);
}

TEST(dwarf_5_of_gcc)
{
	damage("shapes-gcc");
}

TEST(dwarf_5_of_clang)
{
	damage("shapes-clang");
}

TEST(dwarf_4_and_debug_frame)
{
	damage("shapes-clang-debug-frame");
}

TEST(compressed_sections)
{
	damage("shapes-gcc-dwarf-4");
}

TEST(split_dwarf)
{
	damage("shapes-gcc-split");
}

RUN_TESTS(cmocka_unit_test(dwarf_5_of_gcc), cmocka_unit_test(dwarf_5_of_clang),
	  cmocka_unit_test(dwarf_4_and_debug_frame), cmocka_unit_test(compressed_sections),
	  cmocka_unit_test(split_dwarf))
