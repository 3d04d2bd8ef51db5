#include "reports/json.h"

#include <inttypes.h>

#include <math.h>

#include "base/clock.h"
#include "reports/rows.h"

json_t *json_of_cell(enum column_type type, union cell cell)
{
	if (column_is_text(type))
		return json_string(cell.text);
	if (type == COLUMN_TIME)
		return json_real(ns_to_seconds(cell.number));
	if (type == COLUMN_PERCENT)
		return json_real(percent_as_written(cell.percent));
	if (type == COLUMN_REAL)
		return isfinite(cell.real) ? json_real(round(cell.real * 1e6) / 1e6) : json_null();
	/* A JavaScript number cannot hold an address. */
	return type == COLUMN_ADDRESS ? json_sprintf("0x%" PRIx64, cell.number)
				      : json_integer((json_int_t)cell.number);
}

const char *json_unit(const struct column *column)
{
	if (column->type == COLUMN_TIME)
		return "s";
	return column->type == COLUMN_PERCENT ? "%" : column->unit ?: "";
}

static json_t *json_of_columns(const struct table *table)
{
	json_t *columns = json_array();
	vector_each(column, &table->columns) {
		json_array_append_new(columns, json_pack("{ssssss}", "key", column->key, "title",
							 column->title, "unit", json_unit(column)));
	}
	return columns;
}

static json_t *json_of_row(const struct table *table, size_t row)
{
	json_t *object = json_object();
	const union cell *cell = table_row(table, row);
	vector_each(column, &table->columns)
		json_object_set_new(object, column->key, json_of_cell(column->type, *cell++));
	return object;
}

json_t *json_of_texts(const text_list *texts)
{
	json_t *array = json_array();
	vector_each(text, texts)
		json_array_append_new(array, json_string(*text));
	return array;
}

static void write_value(FILE *out, const char *before, json_t *value, size_t flags)
{
	fputs(before, out);
	json_dumpf(value, out, JSON_DUMP_FLAGS | flags);
	json_decref(value);
}

static void write_cell(FILE *out, const struct column *column, union cell cell)
{
	write_value(out, "", json_of_cell(column->type, cell) ?: json_null(), 0);
}

static void write_rows(FILE *out, const struct table *table)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list keys = {0};
	vector_each(column, &table->columns) {
		json_auto_t *key = json_string(column->key);
		AUTO_FREE char *quoted = must_have(json_dumps(key, JSON_DUMP_FLAGS));
		vector_push(&keys,
			    arena_format(&arena, "%s%s: ", keys.count ? ", " : "\n{", quoted));
	}
	rows_write(out, table, &(struct row_format){write_cell, keys, "}", ","});
}

void json_write_table(FILE *out, const struct table *table)
{
	write_value(out, "{\"columns\": ", json_of_columns(table), 0);
	fputs(",\n\"rows\": [", out);
	write_rows(out, table);
	write_value(out, "\n],\n\"rows_omitted\": ", json_integer((json_int_t)table->rows_omitted),
		    0);
	write_value(out, ",\n\"notes\": ", json_of_texts(&table->notes), 0);
	fputs("}\n", out);
}

static json_t *json_of_rows(const struct table *table)
{
	json_t *rows = json_array();
	for (size_t row = 0; row < table_row_count(table); row++)
		json_array_append_new(rows, json_of_row(table, row));
	return rows;
}

/* The keys are the names of the report's options. */
static json_t *json_of_evidence(const struct evidence *evidence)
{
	json_t *object = json_pack("{ssss*ss*ss*ss*ss*}", "report", evidence->report, "function",
				   evidence->function, "metric", evidence->metric, "group-by",
				   evidence->group_by, "filter", evidence->filter, "slowest",
				   evidence->slowest);
	if (evidence->end)
		json_object_set_new(object, "time-filter",
				    json_sprintf("%.6f:%.6f", ns_to_seconds(evidence->begin),
						 ns_to_seconds(evidence->end)));
	return object;
}

static json_t *json_of_finding(const struct finding *finding)
{
	json_t *object = json_pack("{ssss}", "title", finding->title, "detail", finding->detail);
	if (finding->evidence.report)
		json_object_set_new(object, "evidence", json_of_evidence(&finding->evidence));
	if (!finding->stack_count)
		return object;
	json_t *stacks = json_array();
	for (size_t i = 0; i < finding->stack_count; i++) {
		const struct finding_stack *stack = &finding->stacks[i];
		text_list frames = {(const char **)stack->frames, stack->depth};
		json_array_append_new(stacks, json_pack("{sssIso}", "thread", stack->thread, "tid",
							(json_int_t)stack->tid, "frames",
							json_of_texts(&frames)));
	}
	json_object_set_new(object, "stacks", stacks);
	return object;
}

static void add_concurrency(json_t *summary, const struct concurrency *concurrency)
{
	json_t *bands = json_array();
	for (enum band band = 0; band < BAND_COUNT; band++)
		json_array_append_new(bands,
				      json_pack("{sssfsf}", "band", band_name(band), "elapsed_time",
						ns_to_seconds(concurrency->time[band]), "wait_time",
						ns_to_seconds(concurrency->wait_time[band])));
	json_object_set_new(summary, "average_busy_cpus",
			    json_real(average_busy_cpus(concurrency)));
	json_object_set_new(summary, "bands", bands);
}

json_t *json_of_summary(const struct summary *summary)
{
	json_t *object = json_object(), *findings = json_array(), *modules = json_array();
	vector_each(figure, &summary->figures)
		json_object_set_new(object, figure->key, json_of_cell(figure->type, figure->value));
	vector_each(finding, &summary->findings.list)
		json_array_append_new(findings, json_of_finding(finding));
	vector_each(lacking, &summary->modules)
		json_array_append_new(
			modules,
			json_pack("{ssssssso*so*ss}", "module", lacking->module->name, "path",
				  lacking->module->path, "missing", lacking->missing, "cpu_time",
				  lacking->has_cpu_time ? json_real(ns_to_seconds(lacking->self))
							: NULL,
				  "cpu_time_total",
				  lacking->has_cpu_time ? json_real(ns_to_seconds(lacking->total))
							: NULL,
				  "remedy", lacking->remedy));

	json_object_set_new(object, "findings", findings);
	json_t *marks = json_array();
	vector_each(mark, &summary->marks)
		json_array_append_new(marks, json_pack("{sfss}", "time", ns_to_seconds(mark->time),
						       "name", mark->name));
	json_object_set_new(object, "marks", marks);
	json_object_set_new(object, "notes", json_of_texts(&summary->notes));
	json_object_set_new(object, "modules_without_symbols", modules);
	json_object_set_new(object, "top_functions", json_of_rows(&summary->top));
	struct named_table list;
	for (size_t i = 0; (list = summary_list_at(summary, i)).key; i++)
		json_object_set_new(object, list.key, json_of_rows(list.table));
	if (summary->concurrency.cpus)
		add_concurrency(object, &summary->concurrency);
	if (summary->next_command)
		json_object_set_new(object, "next_command", json_string(summary->next_command));
	return object;
}

void json_write_summary(FILE *out, const struct summary *summary)
{
	write_value(out, "", json_of_summary(summary), JSON_INDENT(2));
	fputc('\n', out);
}
