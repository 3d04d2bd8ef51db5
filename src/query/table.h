/* An answer: typed columns and rows. A tree is its nodes in preorder, with a `depth` column. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/ids.h"

enum column_type {
	COLUMN_TEXT,
	COLUMN_FUNCTION,
	COLUMN_PATH,
	COLUMN_ADDRESS,
	COLUMN_NUMBER, /* one that names a thing: a line, a pid */
	COLUMN_COUNT,
	COLUMN_TIME,	/* nanoseconds */
	COLUMN_PERCENT, /* of the column before it */
	COLUMN_REAL,	/* NAN where there is no value */
};

struct column {
	const char *key, *title;
	enum column_type type;
	bool is_detail;	  /* a narrow display can do without it */
	bool is_hidden;	  /* it is for programs; a display tells the same in another way */
	bool is_aside;	  /* an amount of another metric than the leading one */
	bool is_level;	  /* it is no amount that adds up over time */
	const char *unit; /* of a count or a real */
	bool is_duration; /* a time that is exact, and may be of nanoseconds */
	bool is_signed;	  /* a real or a percentage that is a change */
};

union cell {
	const char *text;
	uint64_t number;
	double percent, real;
};

enum table_shape {
	TABLE_FLAT,
	TABLE_TREE,
	TABLE_RELATIONS,
	TABLE_SOURCE,
	TABLE_ASSEMBLY,
	TABLE_OVER_TIME,
};

struct table;

/* Rows that are chosen and ordered, and have no cells yet. Those would be most of the memory. */
struct row_plan {
	id_list ids;
	void *source;
	/* From any thread. */
	void (*add_row)(const void *source, uint32_t id, struct table *table);
	void (*free_source)(void *source);
	void (*read_ahead)(const void *source, uint32_t id);
	uint32_t (*depth_of)(const void *source, uint32_t id); /* of a tree */
};

/* It may borrow texts from the profile. A zeroed table is empty. */
struct table {
	enum table_shape shape;
	const char *title;
	VECTOR(struct column) columns;
	VECTOR(union cell) cells; /* row by row */
	struct row_plan plan;	  /* in their place, if it has a source; it borrows the selection */
	size_t lead;		  /* the column of percentages that matters most */
	size_t rows_omitted;
	bool omits_further_rows; /* which were not counted */
	double found_percent; /* of the leading metric, in or under the rows that a search found */
	text_list notes;
	struct arena arena;
};

#define TIER_NATIVE "native" /* of code in files */
/* The column with the keys, between spaces, of those in its row that rest on too few samples. */
#define COLUMN_OF_ROUGH_KEYS "few_samples"
#define UNIT_PERCENT "%"
#define UNIT_SECONDS "s"
#define NO_COLUMN SIZE_MAX

void table_deinit(struct table *table);

/* All columns come before the first cell. */
void table_add_column(struct table *table, struct column column);
void table_add_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Turns the plan into cells, which table_row() needs. */
void table_make_rows(struct table *table);
/* From any thread, of a plan too. They last until the next row is read with that `scratch`, but
 * texts as long as it. */
const union cell *table_read_row(const struct table *table, size_t row, struct table *scratch);
size_t table_depth_of_row(const struct table *table, size_t row);
/* A text lasts as long as the table. */
union cell table_planned_cell(struct table *table, uint32_t id, size_t column);

size_t table_row_count(const struct table *table);
size_t table_find_column(const struct table *table, const char *typed_key);
/* The same, with an error that lists the keys. */
MUST_CHECK struct error *table_sort_column(const struct table *table, const char *typed_key,
					   size_t *column);
bool table_cell_is_rough(const struct table *table, const union cell *row, size_t column);
bool keys_include(const char *keys, const char *key);
/* Amounts go from large to small, and all else from small to large. */
int table_compare_cells(enum column_type type, union cell a, union cell b);

/* Stable. */
void table_sort(struct table *table, size_t column);
void table_limit(struct table *table, size_t limit);
/* The same as both, but quicker. */
void table_sort_and_limit(struct table *table, size_t column, size_t limit);

static inline const union cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}

static inline bool column_is_text(enum column_type type)
{
	return type <= COLUMN_PATH;
}

static inline bool column_is_amount(enum column_type type)
{
	return type >= COLUMN_COUNT;
}

static inline double percent_of(uint64_t share, uint64_t whole)
{
	return whole ? 100.0 * (double)share / (double)whole : 0;
}

static inline void table_add_text(struct table *table, const char *text)
{
	vector_push(&table->cells, (union cell){.text = text});
}

static inline void table_add_number(struct table *table, uint64_t number)
{
	vector_push(&table->cells, (union cell){.number = number});
}

static inline void table_add_real(struct table *table, double real)
{
	vector_push(&table->cells, (union cell){.real = real});
}

static inline void table_add_percent(struct table *table, uint64_t share, uint64_t whole)
{
	vector_push(&table->cells, (union cell){.percent = percent_of(share, whole)});
}
