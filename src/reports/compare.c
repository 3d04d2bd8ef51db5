#include "reports/compare.h"

#include <math.h>

#include "base/text.h"
#include "reports/csv.h"
#include "reports/page.h"
#include "reports/text.h"

enum {
	MOST_NOTES_OF_RUNS = 6,
	ENOUGH_RUNS = 8,
};

static void note_losses(void *context, const struct compared_run *run,
			const struct selection *selection)
{
	struct table *table = context;
	AUTO_VECTOR text_list notes = {0};
	quality_note_losses(selection, &table->arena, &notes);
	vector_each(note, &notes)
		table_add_note(table, "%s: %s", run->name, *note);
}

static void note_unlike_runs(const run_list *runs, struct table *table)
{
	static const struct {
		enum fact_key key;
		const char *what;
	} facts[] = {{FACT_analysis, "analysis"},
		     {FACT_engine, "engine"},
		     {FACT_cpu_model, "kind of CPU"},
		     {FACT_kernel_refusal, "sampling of the kernel"}};
	array_each(fact, facts) {
		const char *first = profile_text(runs->items[0].profile, fact->key, &table->arena);
		vector_each(run, runs) {
			if (text_equal(first ?: "",
				       profile_text(run->profile, fact->key, &table->arena) ?: ""))
				continue;
			table_add_note(table,
				       "%s and %s differ in their %s, which may be the cause.",
				       runs->items[0].name, run->name, fact->what);
			break;
		}
	}
}

static void note_method(const struct comparison *comparison, struct table *table)
{
	size_t runs = comparison->runs->count;
	if (runs > 2 && runs < ENOUGH_RUNS)
		table_add_note(table,
			       "So few runs tell little of their spread, so the noise is wide; "
			       "five a side find more.");
	else if (runs == 2 && comparison->noise_kind == NOISE_UNKNOWN)
		table_add_note(table, "One run a side does not tell how much this metric varies; "
				      "give several.");
	else if (runs == 2 && comparison->noise_kind == NOISE_OF_SAMPLES)
		table_add_note(table, "With one run a side, the noise is only that of sampling. "
				      "Runs also differ with the machine's load; give several to "
				      "count that in.");
	if (query_groups_by(&comparison->query, KEY_source_line))
		table_add_note(table, "Lines go by their numbers, which an edit may have moved.");
}

static const char *amount_text(const struct comparison *comparison, double amount,
			       struct arena *arena)
{
	return real_text(arena, compared_amount(comparison, amount), compared_unit(comparison));
}

static const char *headline(const struct comparison *comparison, struct arena *arena)
{
	const struct compared_row *total = comparison->rows.items;
	AUTO(buffer) struct buffer line = {0};
	put_format(&line, "%s: %s to %s", comparison->metric.title,
		   amount_text(comparison, total->means[SIDE_BEFORE], arena),
		   amount_text(comparison, total->means[SIDE_AFTER], arena));
	if (isfinite(change_percent(comparison, total)))
		put_format(&line, ", %s",
			   signed_text(arena, change_percent(comparison, total), UNIT_PERCENT));
	if (total->noise > 0)
		put_format(&line, ", %s the noise of ±%s",
			   total->verdict == CHANGE_IN_NOISE ? "within" : "beyond",
			   amount_text(comparison, total->noise, arena));
	if (comparison->runs->count > 2)
		put_format(&line, " (means of %zu and %zu runs)",
			   comparison->run_counts[SIDE_BEFORE], comparison->run_counts[SIDE_AFTER]);
	return arena_strdup(arena, buffer_text(&line));
}

struct error *comparison_report_prepare(struct comparison_report *report, const run_list *runs,
					struct query *query, bool is_tree)
{
	struct table *table = &report->table;
	query->preferred_metric = analysis_lead(runs->items[0].profile);
	TRY(comparison_init(&report->comparison, runs, query, is_tree,
			    (struct run_visitor){table, note_losses}));
	size_t surplus = table->notes.count - MIN(table->notes.count, (size_t)MOST_NOTES_OF_RUNS);
	table->notes.count -= surplus;
	if (surplus)
		table_add_note(table, "The runs' summaries have %zu more such notes.", surplus);
	note_unlike_runs(runs, table);
	note_method(&report->comparison, table);
	table->title = headline(&report->comparison, &table->arena);
	return comparison_tabulate(&report->comparison, query, table);
}

static void write_page(const struct comparison_report *report, FILE *out)
{
	const struct comparison *comparison = &report->comparison;
	json_t *page = page_of_table(&report->table);
	json_object_set_new(page, "total",
			    json_real(compared_amount(
				    comparison, comparison->rows.items[0].means[SIDE_AFTER])));
	page_write(out, page);
}

void comparison_report_write(const struct comparison_report *report, enum report_format format,
			     FILE *out, FILE *asides)
{
	struct display display = display_for(out);
	if (format == FORMAT_TEXT) {
		text_write_table(&display, &report->table, false);
	} else if (format == FORMAT_CSV) {
		csv_write_table(out, &report->table);
		report_write_asides(&report->table.notes, asides);
	} else if (format == FORMAT_JSON) {
		json_write_table(out, &report->table);
	} else {
		write_page(report, out);
	}
}

void comparison_report_deinit(struct comparison_report *report)
{
	comparison_deinit(&report->comparison);
	table_deinit(&report->table);
}

size_t comparison_write_regressions(const struct comparison *comparison, double percent,
				    FILE *asides)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list lines = {0};
	vector_each(row, &comparison->rows) {
		double growth = change_percent(comparison, row);
		if (row->verdict == CHANGE_GREW && growth > percent)
			vector_push(&lines,
				    arena_format(
					    &arena, "%s grew by %s, which is %s%s",
					    compared_name(comparison, row, &arena),
					    amount_text(comparison, change_of(row), &arena),
					    isfinite(growth) ? text_of_percent(&arena, growth) : "",
					    isfinite(growth) ? " of the total before" : "all new"));
	}
	report_write_asides(&lines, asides);
	return lines.count;
}
