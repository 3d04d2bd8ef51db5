#include "binary/dotnet/metadata.h"

#include "base/text.h"

/* A column is the number of the table that it refers to, or else one of these. */
enum column_type {
	TYPE_DEF_OR_REF = MD_TABLE_COUNT,
	HAS_CONSTANT,
	HAS_ATTRIBUTE,
	HAS_MARSHAL,
	HAS_SECURITY,
	MEMBER_PARENT,
	HAS_SEMANTICS,
	METHOD_DEF_OR_REF,
	FORWARDED,
	IMPLEMENTATION,
	CONSTRUCTOR,
	SCOPE,
	TYPE_OR_METHOD,
	HAS_DEBUG,
	STRING,
	GUID,
	BLOB,
	U16,
	U32,
};

enum {
	FIELD = 0x04,
	PARAM = 0x08,
	SECURITY = 0x0e,
	EVENT = 0x14,
	PROPERTY = 0x17,
	MODULE_REF = 0x1a,
	ASSEMBLY = 0x20,
	ASSEMBLY_REF = 0x23,
	FILE_TABLE = 0x26,
	EXPORTED_TYPE = 0x27,
	LOCAL_SCOPE = 0x32,
	LOCAL_VARIABLE = 0x33,
	LOCAL_CONSTANT = 0x34,
	IMPORT_SCOPE = 0x35,
	HAS_EXTRA_WORD = 0x40,
};

static const uint8_t schema[MD_TABLE_COUNT][MOST_COLUMNS] = {
	[MD_MODULE] = {U16, STRING, GUID, GUID, GUID},
	[MD_TYPE_REF] = {SCOPE, STRING, STRING},
	[MD_TYPE_DEF] = {U32, STRING, STRING, TYPE_DEF_OR_REF, FIELD, MD_METHOD_DEF},
	[0x03] = {FIELD},
	[FIELD] = {U16, STRING, BLOB},
	[0x05] = {MD_METHOD_DEF},
	[MD_METHOD_DEF] = {U32, U16, U16, STRING, BLOB, PARAM},
	[0x07] = {PARAM},
	[PARAM] = {U16, U16, STRING},
	[0x09] = {MD_TYPE_DEF, TYPE_DEF_OR_REF},
	[MD_MEMBER_REF] = {MEMBER_PARENT, STRING, BLOB},
	[0x0b] = {U16, HAS_CONSTANT, BLOB},
	[0x0c] = {HAS_ATTRIBUTE, CONSTRUCTOR, BLOB},
	[0x0d] = {HAS_MARSHAL, BLOB},
	[SECURITY] = {U16, HAS_SECURITY, BLOB},
	[0x0f] = {U16, U32, MD_TYPE_DEF},
	[0x10] = {U32, FIELD},
	[0x11] = {BLOB},
	[0x12] = {MD_TYPE_DEF, EVENT},
	[0x13] = {EVENT},
	[EVENT] = {U16, STRING, TYPE_DEF_OR_REF},
	[0x15] = {MD_TYPE_DEF, PROPERTY},
	[0x16] = {PROPERTY},
	[PROPERTY] = {U16, STRING, BLOB},
	[0x18] = {U16, MD_METHOD_DEF, HAS_SEMANTICS},
	[0x19] = {MD_TYPE_DEF, METHOD_DEF_OR_REF, METHOD_DEF_OR_REF},
	[MODULE_REF] = {STRING},
	[MD_TYPE_SPEC] = {BLOB},
	[0x1c] = {U16, FORWARDED, STRING, MODULE_REF},
	[0x1d] = {U32, FIELD},
	[0x1e] = {U32, U32},
	[0x1f] = {U32},
	[ASSEMBLY] = {U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING},
	[0x21] = {U32},
	[0x22] = {U32, U32, U32},
	[ASSEMBLY_REF] = {U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB},
	[0x24] = {U32, ASSEMBLY_REF},
	[0x25] = {U32, U32, U32, ASSEMBLY_REF},
	[FILE_TABLE] = {U32, STRING, BLOB},
	[EXPORTED_TYPE] = {U32, U32, STRING, STRING, IMPLEMENTATION},
	[0x28] = {U32, U32, STRING, IMPLEMENTATION},
	[MD_NESTED_CLASS] = {MD_TYPE_DEF, MD_TYPE_DEF},
	[MD_GENERIC_PARAM] = {U16, U16, TYPE_OR_METHOD, STRING},
	[0x2b] = {METHOD_DEF_OR_REF, BLOB},
	[0x2c] = {MD_GENERIC_PARAM, TYPE_DEF_OR_REF},
	[MD_DOCUMENT] = {BLOB, GUID, BLOB, GUID},
	[MD_METHOD_DEBUG] = {MD_DOCUMENT, BLOB},
	[LOCAL_SCOPE] = {MD_METHOD_DEF, IMPORT_SCOPE, LOCAL_VARIABLE, LOCAL_CONSTANT, U32, U32},
	[LOCAL_VARIABLE] = {U16, U16, STRING},
	[LOCAL_CONSTANT] = {STRING, BLOB},
	[IMPORT_SCOPE] = {IMPORT_SCOPE, BLOB},
	[0x36] = {MD_METHOD_DEF, MD_METHOD_DEF},
	[MD_CUSTOM_DEBUG] = {HAS_DEBUG, GUID, BLOB},
};

#define T(table) (UINT64_C(1) << (table))
#define TYPES (T(MD_TYPE_DEF) | T(MD_TYPE_REF) | T(MD_TYPE_SPEC))
#define WITH_ATTRIBUTES                                                                      \
	(TYPES | T(MD_MODULE) | T(FIELD) | T(MD_METHOD_DEF) | T(PARAM) | T(0x09) |           \
	 T(MD_MEMBER_REF) | T(SECURITY) | T(0x11) | T(EVENT) | T(PROPERTY) | T(MODULE_REF) | \
	 T(ASSEMBLY) | T(ASSEMBLY_REF) | T(FILE_TABLE) | T(EXPORTED_TYPE) | T(0x28) |        \
	 T(MD_GENERIC_PARAM) | T(0x2b) | T(0x2c))

/* The low bits of such a column say which of its tables it refers to. */
static const struct {
	uint8_t tag_bits;
	uint64_t tables;
} coded[STRING] = {
	[TYPE_DEF_OR_REF] = {2, TYPES},
	[HAS_CONSTANT] = {2, T(FIELD) | T(PARAM) | T(PROPERTY)},
	[HAS_ATTRIBUTE] = {5, WITH_ATTRIBUTES},
	[HAS_MARSHAL] = {1, T(FIELD) | T(PARAM)},
	[HAS_SECURITY] = {2, T(MD_TYPE_DEF) | T(MD_METHOD_DEF) | T(ASSEMBLY)},
	[MEMBER_PARENT] = {3, TYPES | T(MODULE_REF) | T(MD_METHOD_DEF)},
	[HAS_SEMANTICS] = {1, T(EVENT) | T(PROPERTY)},
	[METHOD_DEF_OR_REF] = {1, T(MD_METHOD_DEF) | T(MD_MEMBER_REF)},
	[FORWARDED] = {1, T(FIELD) | T(MD_METHOD_DEF)},
	[IMPLEMENTATION] = {2, T(FILE_TABLE) | T(ASSEMBLY_REF) | T(EXPORTED_TYPE)},
	[CONSTRUCTOR] = {3, T(MD_METHOD_DEF) | T(MD_MEMBER_REF)},
	[SCOPE] = {2, T(MD_MODULE) | T(MODULE_REF) | T(ASSEMBLY_REF) | T(MD_TYPE_REF)},
	[TYPE_OR_METHOD] = {1, T(MD_TYPE_DEF) | T(MD_METHOD_DEF)},
	[HAS_DEBUG] = {5, WITH_ATTRIBUTES | T(MD_DOCUMENT) | T(LOCAL_SCOPE) | T(LOCAL_VARIABLE) |
				  T(LOCAL_CONSTANT) | T(IMPORT_SCOPE)},
};

static size_t column_size(uint8_t type, const uint32_t *counts, uint8_t wide_heaps)
{
	if (!type)
		return 0;
	bool is_wide = type == U32 || (type < MD_TABLE_COUNT && counts[type] > UINT16_MAX) ||
		       (type >= STRING && type <= BLOB && (wide_heaps >> (type - STRING) & 1));
	for (size_t table = 0; type < STRING && table < MD_TABLE_COUNT; table++)
		is_wide |= (coded[type].tables & T(table)) &&
			   counts[table] >> (16 - coded[type].tag_bits);
	return is_wide ? 4 : 2;
}

static void take_counts(struct cursor *cursor, uint64_t present, uint32_t *counts)
{
	for (size_t table = 0; table < MD_TABLE_COUNT; table++)
		if (present & T(table))
			counts[table] = take_u32(cursor);
}

static bool read_tables(struct metadata *metadata, struct bytes stream)
{
	enum {
		ASSEMBLY_TABLES_AT = 24,
		FLAGS_AT = 6
	};
	/* A PDB refers to the tables of its assembly, so it has their sizes too. */
	uint32_t counts[MD_TABLE_COUNT] = {0};
	struct cursor cursor = cursor_at(metadata->pdb_stream, ASSEMBLY_TABLES_AT);
	take_counts(&cursor, take_u64(&cursor), counts);

	cursor = cursor_at(stream, FLAGS_AT);
	uint8_t flags = take_u16(&cursor);
	uint64_t present = take_u64(&cursor);
	take_u64(&cursor); /* which are sorted */
	take_counts(&cursor, present, counts);
	take_bytes(&cursor, flags & HAS_EXTRA_WORD ? 4 : 0);
	for (size_t table = 0; table < MD_TABLE_COUNT; table++) {
		if (!(present & T(table)))
			continue;
		uint8_t *offsets = metadata->tables[table].offsets;
		for (size_t i = 0; i < MOST_COLUMNS; i++)
			offsets[i + 1] = offsets[i] + column_size(schema[table][i], counts, flags);
		cursor.failed |= !offsets[MOST_COLUMNS];
		metadata->tables[table].rows =
			take_bytes(&cursor, (uint64_t)counts[table] * offsets[MOST_COLUMNS]);
		metadata->tables[table].count = counts[table];
	}
	return !cursor.failed;
}

bool metadata_open(struct metadata *metadata, struct bytes root)
{
	enum {
		VERSION_AT = 12
	};
	*metadata = (struct metadata){0};
	struct bytes tables = {0};
	struct cursor cursor = cursor_at(root, VERSION_AT);
	take_bytes(&cursor, take_u32(&cursor));
	take_u16(&cursor);
	for (uint16_t count = take_u16(&cursor); count-- && !cursor.failed;) {
		struct cursor contents = cursor_at(root, take_u32(&cursor));
		struct bytes stream = take_bytes(&contents, take_u32(&cursor));
		const char *name = take_cstr(&cursor);
		take_bytes(&cursor, -cursor.offset % 4);
		cursor.failed |= contents.failed;
		if (text_equal(name, "#~"))
			tables = stream;
		else if (text_equal(name, "#Strings"))
			metadata->strings = stream;
		else if (text_equal(name, "#Blob"))
			metadata->blobs = stream;
		else if (text_equal(name, "#GUID"))
			metadata->guids = stream;
		else if (text_equal(name, "#Pdb"))
			metadata->pdb_stream = stream;
	}
	if (bytes_start_with(root, BYTES_LITERAL("BSJB")) && !cursor.failed &&
	    read_tables(metadata, tables))
		return true;
	*metadata = (struct metadata){0};
	return false;
}

bool metadata_open_assembly(struct metadata *metadata, struct pe_file *file)
{
	enum {
		METADATA_AT = 8
	};
	struct cursor header =
		cursor_at(pe_load(file, file->directories[PE_CLI_HEADER]), METADATA_AT);
	struct bytes root = pe_bytes_from(file, take_u32(&header));
	return metadata_open(metadata, bytes_up_to(root, take_u32(&header)));
}

uint32_t metadata_number(const struct metadata *metadata, enum metadata_column column, uint32_t row)
{
	const uint8_t *offsets = metadata->tables[column >> 4].offsets,
		      *own = offsets + (column & 15);
	struct cursor cursor = cursor_at(metadata->tables[column >> 4].rows,
					 (uint64_t)(row - 1) * offsets[MOST_COLUMNS] + own[0]);
	return take_unsigned(&cursor, own[1] - own[0]);
}

const char *metadata_string(const struct metadata *metadata, enum metadata_column column,
			    uint32_t row)
{
	struct cursor cursor = cursor_at(metadata->strings, metadata_number(metadata, column, row));
	return take_cstr(&cursor);
}

struct bytes metadata_blob_at(const struct metadata *metadata, uint32_t offset)
{
	struct cursor cursor = cursor_at(metadata->blobs, offset);
	return take_bytes(&cursor, take_compressed(&cursor));
}

struct bytes metadata_blob(const struct metadata *metadata, enum metadata_column column,
			   uint32_t row)
{
	return metadata_blob_at(metadata, metadata_number(metadata, column, row));
}

uint32_t metadata_search(const struct metadata *metadata, enum metadata_column column,
			 uint64_t value)
{
	uint32_t low = 1, high = metadata->tables[column >> 4].count + 1;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (metadata_number(metadata, column, middle) < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t take_compressed(struct cursor *cursor)
{
	uint32_t value = take_u8(cursor);
	size_t more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;
	for (value &= more ? 0x3f : 0x7f; more--;)
		value = value << 8 | take_u8(cursor);
	return value;
}

/* The sign is rotated into the lowest bit. */
int32_t take_compressed_signed(struct cursor *cursor)
{
	size_t start = cursor->offset;
	int32_t value = (int32_t)take_compressed(cursor);
	size_t size = cursor->offset - start;
	return value / 2 - (value & 1 ? 1 << (size == 1 ? 6 : size == 2 ? 13 : 28) : 0);
}
