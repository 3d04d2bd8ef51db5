/* The tables and heaps of ECMA-335 (II.22 to II.24), which assemblies and portable PDBs share. */
#pragma once

#include "base/cursor.h"
#include "binary/pe_file.h"

enum metadata_table {
	MD_MODULE = 0x00,
	MD_TYPE_REF = 0x01,
	MD_TYPE_DEF = 0x02,
	MD_METHOD_DEF = 0x06,
	MD_MEMBER_REF = 0x0a,
	MD_TYPE_SPEC = 0x1b,
	MD_NESTED_CLASS = 0x29,
	MD_GENERIC_PARAM = 0x2a,
	MD_DOCUMENT = 0x30,
	MD_METHOD_DEBUG = 0x31,
	MD_CUSTOM_DEBUG = 0x37,
	MD_TABLE_COUNT = 64
};

/* The columns that are read: the table's number, and then the column's. */
#define MD_COLUMN(table, index) ((table) << 4 | (index))
enum metadata_column {
	TYPE_REF_NAME = MD_COLUMN(MD_TYPE_REF, 1),
	TYPE_REF_NAMESPACE,
	TYPE_DEF_NAME = MD_COLUMN(MD_TYPE_DEF, 1),
	TYPE_DEF_NAMESPACE,
	TYPE_DEF_METHODS = MD_COLUMN(MD_TYPE_DEF, 5),
	METHOD_DEF_NAME = MD_COLUMN(MD_METHOD_DEF, 3),
	METHOD_DEF_SIGNATURE,
	MEMBER_REF_CLASS = MD_COLUMN(MD_MEMBER_REF, 0),
	MEMBER_REF_NAME,
	TYPE_SPEC_SIGNATURE = MD_COLUMN(MD_TYPE_SPEC, 0),
	NESTED_CLASS = MD_COLUMN(MD_NESTED_CLASS, 0),
	NESTED_CLASS_ENCLOSING,
	GENERIC_PARAM_OWNER = MD_COLUMN(MD_GENERIC_PARAM, 2),
	GENERIC_PARAM_NAME,
	DOCUMENT_NAME = MD_COLUMN(MD_DOCUMENT, 0),
	METHOD_DEBUG_DOCUMENT = MD_COLUMN(MD_METHOD_DEBUG, 0),
	METHOD_DEBUG_POINTS,
	CUSTOM_DEBUG_PARENT = MD_COLUMN(MD_CUSTOM_DEBUG, 0),
	CUSTOM_DEBUG_KIND,
	CUSTOM_DEBUG_VALUE,
};

enum {
	MOST_COLUMNS = 9
};

/* It borrows the bytes that it was opened on. Zeroed, it is empty. */
struct metadata {
	struct bytes strings, blobs, guids, pdb_stream;
	struct {
		uint32_t count;
		struct bytes rows;
		uint8_t offsets[MOST_COLUMNS + 1]; /* the last is the size of a row */
	} tables[MD_TABLE_COUNT];
};

bool metadata_open(struct metadata *metadata, struct bytes root);
bool metadata_open_assembly(struct metadata *metadata, struct pe_file *file);

/* Rows count from 1. What is not there reads as 0, or as empty. */
uint32_t metadata_number(const struct metadata *metadata, enum metadata_column column,
			 uint32_t row);
const char *metadata_string(const struct metadata *metadata, enum metadata_column column,
			    uint32_t row);
struct bytes metadata_blob(const struct metadata *metadata, enum metadata_column column,
			   uint32_t row);
struct bytes metadata_blob_at(const struct metadata *metadata, uint32_t offset);
/* In a column that is sorted, the first row with at least `value`; else the one past the last. */
uint32_t metadata_search(const struct metadata *metadata, enum metadata_column column,
			 uint64_t value);

/* The compressed integers of blobs. */
uint32_t take_compressed(struct cursor *cursor);
int32_t take_compressed_signed(struct cursor *cursor);

static inline uint32_t token_of(enum metadata_table table, uint32_t row)
{
	return (uint32_t)table << 24 | (row & 0xffffff);
}

/* 0 if the token is of another table. */
static inline uint32_t token_row(uint32_t token, enum metadata_table table)
{
	return token >> 24 == table ? token & 0xffffff : 0;
}
