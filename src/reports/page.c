#include "reports/page.h"

#include "base/clock.h"
#include "base/text.h"

static json_t *page_of_metrics(const struct profile *profile)
{
	json_t *metrics = json_array();
	metrics_each_named(metric, &profile->metrics) {
		uint32_t index = metric - profile->metrics.items;
		if ((metric->flags & SERIES_FEEDS_FORMULAS) ||
		    !selection_has_metric(&(struct selection){profile, &(struct query){.begin = 0}},
					  index))
			continue;
		struct column column = {.type = metric_column_type(metric), .unit = metric->unit};
		json_array_append_new(metrics, json_pack("{sssssssb}", "key", metric->key, "title",
							 metric->title, "unit", json_unit(&column),
							 "adds_up",
							 metric_adds_up(&profile->metrics, index)));
	}
	return metrics;
}

static json_t *page_of_reports(const struct profile *profile)
{
	json_t *reports = json_array();
	const struct report_kind *kind;
	for (size_t i = 0; (kind = report_kind_at(i)); i++)
		if (report_kind_suits(kind, profile))
			json_array_append_new(reports,
					      json_pack("{ssssss}", "name", kind->name, "title",
							kind->title, "purpose", kind->purpose));
	return reports;
}

static json_t *page_of_keys(const struct profile *profile)
{
	json_t *keys = json_array();
	for (enum query_key key = 0; key < KEY_COUNT; key++)
		if (key_is_telling(profile, key))
			json_array_append_new(keys, json_pack("{ssss}", "key", key_name(key),
							      "title", key_title(key)));
	return keys;
}

json_t *page_of_result(const struct profile *profile, const char *folder)
{
	AUTO(arena) struct arena arena = {0};
	const char *name = profile_text(profile, FACT_analysis, &arena);
	const struct analysis *analysis = analysis_of(profile) ?: analysis_at(0);
	json_t *groupings = json_array();
	for (const char *const *keys = analysis->groupings; *keys; keys++)
		json_array_append_new(groupings, json_string(*keys));
	for (enum query_key key = KEY_task; key <= KEY_frame; key++)
		if (key_is_telling(profile, key))
			json_array_append_new(groupings,
					      json_sprintf("%s,function", key_name(key)));
	return json_pack("{sbsbsbsssssssfsfsbsbsssosososo}", "is_sampled", profile->is_sampled,
			 "has_cpu_time", profile->has_cpu_time, "has_times", profile->has_times,
			 "name", text_made_valid(&arena, folder), "analysis", name ?: "", "command",
			 profile_text(profile, FACT_command, &arena) ?: "", "begin",
			 ns_to_seconds(profile->kept_from), "end",
			 ns_to_seconds(profile->end_time - profile->start_time), "has_waits",
			 profile->timeline != NULL, "has_managed_code",
			 profile->place_of_managed_code != 0, "metric",
			 analysis_lead(profile) ?: analysis->metric, "metrics",
			 page_of_metrics(profile), "reports", page_of_reports(profile), "keys",
			 page_of_keys(profile), "groupings", groupings);
}

/* The amounts of other metrics would be most of an answer, and no view shows them. */
static bool is_left_out(const struct column *column)
{
	return column->is_hidden &&
	       (column->type == COLUMN_PERCENT ? column[-1].is_aside : column->is_aside);
}

static json_t *page_of_column(const struct column *column)
{
	static const char *const types[] = {"text",  "function", "path",    "address", "number",
					    "count", "time",	 "percent", "real"};
	return json_pack("{sbsbsssssssssb}", "is_duration", column->is_duration, "is_signed",
			 column->is_signed, "key", column->key, "title", column->title, "unit",
			 json_unit(column), "type", types[column->type], "is_hidden",
			 column->is_hidden);
}

json_t *page_of_table(const struct table *table)
{
	json_t *columns = json_array(), *rows = json_array();
	vector_each(column, &table->columns)
		if (!is_left_out(column))
			json_array_append_new(columns, page_of_column(column));
	for (size_t index = 0; index < table_row_count(table); index++) {
		json_t *row = json_array();
		const union cell *cells = table_row(table, index);
		vector_each(column, &table->columns)
			if (!is_left_out(column))
				json_array_append_new(
					row, json_of_cell(column->type,
							  cells[column - table->columns.items]));
		json_array_append_new(rows, row);
	}
	return json_pack("{sssssososIsfso}", "title", table->title ?: "", "lead",
			 table->columns.count ? table->columns.items[table->lead].key : "",
			 "columns", columns, "rows", rows, "rows_omitted",
			 (json_int_t)table->rows_omitted, "found_percent", table->found_percent,
			 "notes", json_of_texts(&table->notes));
}

static json_t *page_of_summary(const struct summary *summary, const text_list *more_notes)
{
	json_t *page = json_of_summary(summary);
	vector_each(note, more_notes)
		json_array_insert_new(json_object_get(page, "notes"), note - more_notes->items,
				      json_string(*note));
	vector_each(lacking, &summary->modules)
		if (lacking->note)
			json_array_append_new(json_object_get(page, "notes"),
					      json_string(lacking->note));
	json_object_set_new(page, "top_functions", page_of_table(&summary->top));
	struct named_table list;
	for (size_t i = 0; (list = summary_list_at(summary, i)).key; i++)
		json_object_set_new(page, list.key, page_of_table(list.table));
	if (table_row_count(&summary->pipeline))
		json_object_set_new(page, "pipeline", page_of_table(&summary->pipeline));
	return page;
}

json_t *page_of_report(const struct report *report)
{
	if (!report->request->kind->view)
		return page_of_summary(&report->summary, &report->table.notes);
	const struct selection *selection = &report->selection;
	json_t *page = page_of_table(&report->table);
	json_object_set_new(
		page, "total",
		json_of_cell(
			metric_column_type(&selection->profile->metrics.items[selection->metric]),
			(union cell){.number = selection->totals[selection->metric]}));
	return page;
}

void page_write(FILE *out, json_t *answer)
{
	json_dumpf(answer, out, JSON_DUMP_FLAGS | JSON_COMPACT);
	json_decref(answer);
}
