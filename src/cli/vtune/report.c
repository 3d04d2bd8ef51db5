#include "cli/vtune/report.h"

#include "base/text.h"
#include "cli/shared_options.h"
#include "cli/vtune/folders.h"
#include "query/loop_frames.h"
#include "reports/report.h"

struct report_type {
	const char *name;
	vtune_view *view;
	bool has_groupings, has_only_events;
};

/* The summary comes first, and those that attune lacks come last. */
static const struct report_type types[] = {
	{"summary"},
	{"hotspots", vtune_hotspots, true},
	{"hw-events", vtune_hotspots, true, true},
	{"top-down", vtune_top_down},
	{"callstacks", vtune_call_stacks},
	{"gprof-cc", vtune_call_graph},
	{"timeline", vtune_timeline},
	{"affinity"},
	{"platform-power-analysis"},
	{"exec-query"},
	{"vectspots"},
};

const char *vtune_report_at(size_t index)
{
	return !index || (index < ARRAY_SIZE(types) && types[index].view) ? types[index].name
									  : NULL;
}

static void vtune_report_deinit(struct vtune_report *report)
{
	table_deinit(&report->sheet);
	table_deinit(&report->appendix);
	selection_deinit(&report->selection);
	result_deinit(&report->result);
	query_deinit(&report->query);
	vector_free(&report->keys);
	free(report->start_addresses);
}

enum vtune_format {
	AS_TEXT,
	AS_CSV,
	AS_HTML
};

static struct error *read_style(struct vtune_report *report, unsigned *format)
{
	static const char *const delimiters[][2] = {
		{"comma", ","}, {"semicolon", ";"}, {"colon", ":"}, {"tab", "\t"}, {"\\t", "\t"}};
	const struct arguments *given = &report->line->arguments;
	const char *delimiter = option_text(given, "csv-delimiter") ?: "tab";
	unsigned showing = SHOW_VALUES;
	TRY(option_choice(given, "format", format));
	TRY(option_choice(given, "show-as", &showing));
	TRY(option_count(given, "report-width", &report->style.width));
	array_each(named, delimiters)
		delimiter = text_equal(delimiter, (*named)[0]) ? (*named)[1] : delimiter;
	if (!*delimiter || strpbrk(delimiter, "\"\r\n.0123456789"))
		return error_remedy(error_usage("'%s' cannot stand between cells", delimiter),
				    "write -csv-delimiter comma, semicolon, colon or tab");
	report->showing = showing;
	report->style.delimiter = *format == AS_CSV ? delimiter : NULL;
	vector_each(option, &given->options)
		if (text_equal(option->spec->name, "report-knob") &&
		    !text_starts_with(option->value, "show-issues=") &&
		    !text_starts_with(option->value, "bin-count=") &&
		    strcasecmp(option->value, "column-by=CPUTime") != 0)
			return error_remedy(
				error_new("attune cannot honour -report-knob %s", option->value),
				"it knows show-issues, bin-count and column-by=CPUTime");
	return NULL;
}

/* Scripts count these two lines. */
static struct error *open_result(struct vtune_report *report, const char *folder)
{
	unsigned loop_mode = LOOPS_HIDDEN;
	TRY(option_choice(&report->line->arguments, "loop-mode", &loop_mode));
	TRY(result_open(&report->result, folder));
	report->profile = &report->result.profile;
	vtune_say(report->line, "Using result path `%s'", folder);
	vtune_say(report->line, "Executing actions 75 %% Generating a report");
	return profile_show_loops(&report->result.profile, loop_mode);
}

struct error *vtune_print_summary(struct vtune_line *line, const char *folder)
{
	AUTO(vtune_report) struct vtune_report report = {line};
	TRY(vtune_read_question(&report));
	TRY(open_result(&report, folder));
	return vtune_write_summary(&report, stdout);
}

static struct error *write_page(struct vtune_report *report, FILE *out)
{
	struct report_request request = {report_kind_at(0), FORMAT_HTML, report->query};
	AUTO(report) struct report page = {0};
	struct error *error =
		report_prepare(&page, &request, report->profile, report->result.folder);
	report->query = request.query;
	if (!error)
		report_write(&page, out, stderr);
	return error;
}

static size_t count_results(const struct arguments *given)
{
	size_t count = 0;
	vector_each(option, &given->options)
		count += text_equal(option->spec->name, "result-dir");
	return count;
}

static struct error *choose_view(const struct vtune_report *report, const struct report_type *type,
				 unsigned format, vtune_view **view)
{
	const struct arguments *given = &report->line->arguments;
	const char *misfit = NULL;
	*view = type->view;
	if (count_results(given) > 1) {
		*view = vtune_difference;
		misfit = type->view != vtune_hotspots || type->has_only_events ||
					 count_results(given) > 2
				 ? "several results"
				 : NULL;
	} else if (option_given(given, "source-object")) {
		*view = vtune_listing;
		misfit = type->has_groupings ? NULL : "-source-object";
	}
	if (!type->has_groupings &&
	    (report->keys.count > 1 || report->keys.items[0]->ours != KEY_function))
		misfit = "-group-by";
	if (format == AS_HTML && type->view)
		misfit = "-format html";
	return misfit ? error_remedy(
				error_new("attune cannot honour %s for %s", misfit, type->name),
				"see 'attune report --help' and 'attune compare --help'")
		      : NULL;
}

static bool is_query(const struct arguments *given, const char *option)
{
	return text_equal(option_text(given, option) ?: "", "?");
}

static void write_sheet(struct vtune_report *report, FILE *out)
{
	const struct arguments *given = &report->line->arguments;
	if (is_query(given, "column")) {
		vector_each(column, &report->sheet.columns)
			fprintf(out, "%s\n", column->key);
		return;
	}
	sheet_choose_columns(report->line, &report->sheet);
	if (option_given(given, "column"))
		fputs("war:Column filter is ON.\n", out);
	sheet_write(out, &report->sheet, &report->style);
	if (report->appendix.columns.count) {
		fprintf(out, "\n\n%s\n\n", report->appendix.title);
		sheet_write(out, &report->appendix, &report->style);
	}
}

static struct error *write_report(struct vtune_report *report, unsigned format)
{
	const char *path = option_text(&report->line->arguments, "report-output");
	AUTO(translation) struct translation output = {&report_verb};
	if (path)
		translation_add(&output, "output", path);
	FILE *out;
	TRY(output_open(&output.arguments, &out));
	struct error *error = NULL;
	if (report->sheet.columns.count)
		write_sheet(report, out);
	else
		error = format == AS_HTML ? write_page(report, out)
					  : vtune_write_summary(report, out);
	return error_first(error, output_close(&output.arguments, out));
}

struct error *vtune_report(struct vtune_line *line, const char *subject, int *status)
{
	(void)status;
	size_t index;
	TRY(VTUNE_CHOOSE("report", subject, types, &index));
	if (!vtune_report_at(index))
		return error_remedy(error_new("attune has no report like %s", types[index].name),
				    "'-help report' lists those that it has");
	if (is_query(&line->arguments, "group-by") || is_query(&line->arguments, "filter")) {
		vtune_print_keys(stdout);
		return NULL;
	}
	AUTO(vtune_report) struct vtune_report report = {line};
	unsigned format = AS_TEXT;
	vtune_view *view;
	const char *folder;
	TRY(read_style(&report, &format));
	TRY(vtune_read_question(&report));
	TRY(choose_view(&report, &types[index], format, &view));
	TRY(vtune_find_folder(line, option_text(&line->arguments, "result-dir"), &folder));
	TRY(open_result(&report, folder));
	report.has_only_events = types[index].has_only_events;
	if (view) {
		TRY(view(&report));
		TRY(sheet_sort(line, &report.sheet));
	}
	return write_report(&report, format);
}
