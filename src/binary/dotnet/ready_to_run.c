#include "binary/dotnet/ready_to_run.h"

#include "binary/dotnet/native_format.h"
#include "binary/dotnet/types.h"

enum section_type {
	SECTION_IMPORTS = 101,
	SECTION_FUNCTIONS = 102,
	SECTION_ENTRY_POINTS = 103,
	SECTION_DEBUG_INFO = 105,
	SECTION_INSTANCES = 109,
	SECTION_COLD_CODE = 120,
};

enum signature_flag {
	HAS_INSTANTIATION = 0x04,
	HAS_SLOT = 0x08,
	IS_MEMBER_REF = 0x10,
	HAS_CONSTRAINT = 0x20,
	HAS_OWNER = 0x40,
	HAS_MODULE = 0x80,
};

enum {
	NATIVE_HEADER_AT = 64,
	SECTION_COUNT_AT = 12,
	FUNCTION_SIZE = 12,
	IMPORT_SECTION_SIZE = 20,
	FIRST_VERSION_WITH_PACKED_BOUNDS = 16,
	FIRST_VERSION_WITH_FAT_HEADERS = 17,
	OF_ANOTHER_ASSEMBLY = 1,
};

static struct pe_extent find_section(struct bytes header, enum section_type type)
{
	struct cursor cursor = cursor_at(header, SECTION_COUNT_AT);
	for (uint32_t count = take_u32(&cursor); count-- && !cursor.failed;) {
		uint32_t found = take_u32(&cursor), address = take_u32(&cursor),
			 size = take_u32(&cursor);
		if (found == type)
			return (struct pe_extent){address, size};
	}
	return (struct pe_extent){0};
}

static struct bytes section_bytes(struct pe_file *file, struct bytes header, enum section_type type)
{
	struct pe_extent extent = find_section(header, type);
	return bytes_up_to(pe_bytes_from(file, extent.address), extent.size);
}

/* Gives 0 for a method that this assembly has no token for. */
static uint32_t take_method(const struct metadata *metadata, struct cursor *signature)
{
	AUTO(buffer) struct buffer unused = {0};
	uint32_t flags = take_compressed(signature);
	bool is_known = !(flags & (HAS_SLOT | HAS_MODULE));
	if (flags & HAS_MODULE)
		take_compressed(signature);
	uint32_t owner = flags & HAS_OWNER ? signature_class(*signature) : 0;
	if (flags & HAS_OWNER)
		put_signature_type(&unused, metadata, signature);
	uint32_t token = token_of(flags & IS_MEMBER_REF ? MD_MEMBER_REF : MD_METHOD_DEF,
				  take_compressed(signature));
	uint32_t types = flags & HAS_INSTANTIATION ? take_compressed(signature) : 0;
	for (types += (flags & HAS_CONSTRAINT) != 0; types-- && !signature->failed;)
		put_signature_type(&unused, metadata, signature);
	/* A definition is one of its owner's assembly. */
	is_known &= !(flags & HAS_OWNER) || (flags & IS_MEMBER_REF) ||
		    owner == type_of_method(metadata, token);
	return is_known && !signature->failed ? token : 0;
}

typedef VECTOR(uint32_t) token_list;

static void take_entry_point(struct cursor entry, uint32_t token, token_list *by_function)
{
	uint32_t number = take_native_number(&entry), function = number >> (number & 1 ? 2 : 1);
	if (!entry.failed && function < by_function->count &&
	    by_function->items[function] <= OF_ANOTHER_ASSEMBLY)
		by_function->items[function] = token ?: OF_ANOTHER_ASSEMBLY;
}

static void read_entry_points(const struct ready_to_run *image, struct bytes header,
			      token_list *by_function)
{
	struct bytes plain = section_bytes(image->file, header, SECTION_ENTRY_POINTS);
	uint32_t count =
		MIN(native_array_count(plain), image->metadata->tables[MD_METHOD_DEF].count);
	for (uint32_t index = 0; index < count; index++)
		take_entry_point(native_array_at(plain, index), token_of(MD_METHOD_DEF, index + 1),
				 by_function);
	AUTO_VECTOR cursor_list instances = {0};
	native_table_list(section_bytes(image->file, header, SECTION_INSTANCES), &instances);
	vector_each(instance, &instances) {
		uint32_t token = take_method(image->metadata, instance);
		take_entry_point(*instance, token, by_function);
	}
}

void ready_to_run_load(struct ready_to_run *image, struct pe_file *file,
		       const struct metadata *metadata)
{
	*image = (struct ready_to_run){file, metadata};
	struct cursor cursor =
		cursor_at(pe_load(file, file->directories[PE_CLI_HEADER]), NATIVE_HEADER_AT);
	struct bytes header = pe_bytes_from(file, take_u32(&cursor));
	cursor = cursor_over(header);
	if (!bytes_equal(take_bytes(&cursor, 4), BYTES_LITERAL("RTR\0")))
		return;
	image->version = take_u16(&cursor);
	image->imports = section_bytes(file, header, SECTION_IMPORTS);
	image->debug_info = section_bytes(file, header, SECTION_DEBUG_INFO);

	struct cursor functions = cursor_over(section_bytes(file, header, SECTION_FUNCTIONS));
	/* The cold parts of methods come last, and are no funclets of the method before them. */
	cursor = cursor_over(section_bytes(file, header, SECTION_COLD_CODE));
	size_t count = MIN(functions.bytes.size / FUNCTION_SIZE, take_u32(&cursor) ?: UINT32_MAX);
	AUTO_VECTOR token_list tokens = {0};
	vector_extend_to(&tokens, count);
	read_entry_points(image, header, &tokens);
	for (uint32_t index = 0; index < count; index++) {
		uint32_t start = take_u32(&functions), end = take_u32(&functions),
			 token = tokens.items[index];
		take_u32(&functions);
		if (token)
			vector_push(&image->methods,
				    (struct precompiled_method){
					    {{start}},
					    index,
					    token == OF_ANOTHER_ASSEMBLY ? 0 : token});
		if (image->methods.count)
			vector_last(&image->methods)->range.end.v = end;
	}
}

void ready_to_run_deinit(struct ready_to_run *image)
{
	vector_free(&image->methods);
}

const struct precompiled_method *ready_to_run_find(const struct ready_to_run *image,
						   struct image_addr address)
{
	const struct precompiled_method *method =
		vector_floor(&image->methods, range.start.v, address.v);
	return method && image_range_has(method->range, address) ? method : NULL;
}

struct bit_reader {
	struct bytes bytes;
	uint64_t position;
	bool failed;
};

static uint32_t take_bits(struct bit_reader *reader, uint32_t count)
{
	struct cursor cursor = cursor_at(reader->bytes, reader->position / 8);
	unsigned skipped = reader->position % 8;
	reader->position += count;
	reader->failed |= count > 32;
	uint64_t bits = reader->failed ? 0 : take_unsigned(&cursor, (skipped + count + 7) / 8);
	reader->failed |= cursor.failed;
	return reader->failed ? 0 : bits >> skipped & ((UINT64_C(1) << count) - 1);
}

/* Three bits to a nibble, the highest first; the fourth says that more follow. */
static uint32_t take_nibbles(struct bit_reader *reader)
{
	for (uint32_t value = 0;; value <<= 3) {
		uint32_t nibble = take_bits(reader, 4);
		value |= nibble & 7;
		if (nibble < 8)
			return value;
	}
}

static void skip_to_next_byte(struct bit_reader *reader)
{
	reader->position += -reader->position % 8;
}

static void read_bounds(struct bit_reader *bounds, uint16_t version, il_map *runs)
{
	uint32_t count = take_nibbles(bounds), offset = 0;
	bool is_packed = version >= FIRST_VERSION_WITH_PACKED_BOUNDS;
	uint32_t distance_bits = is_packed ? take_nibbles(bounds) + 1 : 0;
	uint32_t il_bits = is_packed ? take_nibbles(bounds) + 1 : 0;
	if (is_packed)
		skip_to_next_byte(bounds);
	while (count-- && !bounds->failed) {
		/* Flags come first when it is packed, and else last. */
		if (is_packed)
			take_bits(bounds, version >= FIRST_VERSION_WITH_FAT_HEADERS ? 3 : 2);
		offset += is_packed ? take_bits(bounds, distance_bits) : take_nibbles(bounds);
		uint32_t biased = is_packed ? take_bits(bounds, il_bits) : take_nibbles(bounds);
		if (!is_packed)
			take_nibbles(bounds);
		vector_push(runs, (struct il_run){offset, (int32_t)(biased + IL_EPILOGUE)});
	}
	if (bounds->failed)
		runs->count = 0;
}

void ready_to_run_il_map(const struct ready_to_run *image, const struct precompiled_method *method,
			 il_map *runs)
{
	enum {
		OTHER_SIZES_IN_FAT_HEADER = 5
	};
	struct cursor entry = native_array_at(image->debug_info, method->function);
	size_t start = entry.offset;
	/* Methods share equal information. */
	uint32_t back = take_native_number(&entry);
	struct bit_reader reader = {
		bytes_after(image->debug_info, back ? start - back : entry.offset), 0,
		entry.failed};
	uint32_t size = take_nibbles(&reader), other_sizes = 1;
	if (!size && image->version >= FIRST_VERSION_WITH_FAT_HEADERS) {
		size = take_nibbles(&reader);
		other_sizes = OTHER_SIZES_IN_FAT_HEADER;
	}
	while (other_sizes--)
		take_nibbles(&reader);
	skip_to_next_byte(&reader);
	reader = (struct bit_reader){
		bytes_up_to(bytes_after(reader.bytes, reader.position / 8), size), 0,
		reader.failed};
	read_bounds(&reader, image->version, runs);
}

static uint32_t method_of_fixup(const struct ready_to_run *image, struct cursor fixup)
{
	enum {
		METHOD = 0x13,
		METHOD_DEF,
		METHOD_REF,
		VIRTUAL,
		VIRTUAL_DEF,
		VIRTUAL_REF
	};
	uint8_t kind = take_u8(&fixup);
	if (kind == METHOD || kind == VIRTUAL)
		return take_method(image->metadata, &fixup);
	bool is_definition = kind == METHOD_DEF || kind == VIRTUAL_DEF;
	return kind < METHOD || kind > VIRTUAL_REF
		       ? 0
		       : token_of(is_definition ? MD_METHOD_DEF : MD_MEMBER_REF,
				  take_compressed(&fixup));
}

uint32_t ready_to_run_import(const struct ready_to_run *image, struct image_addr slot)
{
	for (struct cursor sections = cursor_over(image->imports); cursor_left(&sections);) {
		struct cursor section = cursor_over(take_bytes(&sections, IMPORT_SECTION_SIZE));
		uint64_t offset = slot.v - take_u32(&section);
		if (offset >= take_u32(&section))
			continue;
		take_u32(&section); /* its flags, and the size of a slot */
		struct cursor signatures = cursor_at(pe_bytes_from(image->file, take_u32(&section)),
						     offset / sizeof(uint64_t) * sizeof(uint32_t));
		return method_of_fixup(
			image, cursor_over(pe_bytes_from(image->file, take_u32(&signatures))));
	}
	return 0;
}
