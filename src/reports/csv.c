#include "reports/csv.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "reports/rows.h"

void csv_write_text(FILE *out, const char *text, const char *delimiters)
{
	/* A spreadsheet would run these as formulas; the apostrophe keeps them text. */
	char first = text[strspn(text, " \t\r\n")];
	bool is_formula = first && strchr("=+-@", first);
	bool needs_quotes = is_formula || strpbrk(text, "\"\r\n") || strpbrk(text, delimiters);
	fputs(is_formula ? "\"'" : needs_quotes ? "\"" : "", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(needs_quotes ? "\"" : "", out);
}

/* Some spreadsheets split at semicolons and tabs too. */
static void write_text(FILE *out, const char *text)
{
	csv_write_text(out, text, ",;\t");
}

static void write_real(FILE *out, double real)
{
	if (isfinite(real))
		fprintf(out, "%.*f", real == round(real) ? 0 : 6, real);
}

static void write_cell(FILE *out, enum column_type type, union cell cell)
{
	if (column_is_text(type))
		write_text(out, cell.text);
	else if (type == COLUMN_TIME)
		fprintf(out, "%.6f", ns_to_seconds(cell.number));
	else if (type == COLUMN_PERCENT)
		fprintf(out, "%.3f", cell.percent);
	else if (type == COLUMN_REAL)
		write_real(out, cell.real);
	else
		fprintf(out, type == COLUMN_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, cell.number);
}

static void write_field(FILE *out, const struct column *column, union cell cell)
{
	if (column->type == COLUMN_TIME && column->is_duration)
		fprintf(out, "%.9f", ns_to_seconds(cell.number));
	else
		write_cell(out, column->type, cell);
}

void csv_write_table(FILE *out, const struct table *table)
{
	AUTO_VECTOR text_list commas = {0};
	vector_each(column, &table->columns) {
		write_text(out, column->key);
		fputc(column == vector_last(&table->columns) ? '\n' : ',', out);
		vector_push(&commas, commas.count ? "," : "");
	}
	rows_write(out, table, &(struct row_format){write_field, commas, "\n", ""});
}

static void write_pair(FILE *out, const char *key, enum column_type type, union cell value)
{
	write_text(out, key);
	fputc(',', out);
	write_cell(out, type, value);
	fputc('\n', out);
}

void csv_write_summary(FILE *out, const struct summary *summary)
{
	AUTO(arena) struct arena arena = {0};
	fputs("key,value\n", out);
	vector_each(figure, &summary->figures)
		write_pair(out, figure->key, figure->type, figure->value);
	vector_each(finding, &summary->findings.list)
		write_pair(out, "finding", COLUMN_TEXT,
			   (union cell){arena_format(&arena, "%s. %s", finding->title,
						     finding->detail)});
	vector_each(mark, &summary->marks)
		write_pair(out, "mark", COLUMN_TEXT,
			   (union cell){arena_format(&arena, "%.6f %s", ns_to_seconds(mark->time),
						     mark->name)});
	vector_each(note, &summary->notes)
		write_pair(out, "note", COLUMN_TEXT, (union cell){*note});
	vector_each(lacking, &summary->modules)
		if (lacking->note)
			write_pair(out, "note", COLUMN_TEXT, (union cell){lacking->note});
}
