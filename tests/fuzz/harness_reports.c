#include "harness.h"

#include "reports/folded.h"
#include "reports/pprof.h"
#include "reports/report.h"
#include "reports/trace.h"

static struct error *write_report(const struct profile *profile, const struct report_kind *kind,
				  enum report_format format)
{
	AUTO(report_request) struct report_request request = {kind, format};
	AUTO(report) struct report report = {0};
	TRY(report_prepare(&report, &request, profile, "result"));
	report_write(&report, nowhere(), nowhere());
	return NULL;
}

static struct error *write_exports(const struct profile *profile)
{
	AUTO(query) struct query query = {0};
	AUTO(selection) struct selection selection = {0};
	TRY(selection_init(&selection, profile, &query));
	folded_write(nowhere(), &selection, false);
	pprof_write(nowhere(), &selection, false);
	AUTO(window) struct window window = {0};
	TRY(trace_window_init(&window, profile, &query));
	trace_write(nowhere(), &window, selection.metric);
	return NULL;
}

void report_everything(const struct profile *profile, size_t choice)
{
	static const enum report_format formats[] = {FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON,
						     FORMAT_PAGE};
	const struct report_kind *kind;
	for (size_t i = 0; (kind = report_kind_at(i)); i++)
		if (report_kind_suits(kind, profile))
			error_free(
				write_report(profile, kind, formats[choice % ARRAY_SIZE(formats)]));
	error_free(write_exports(profile));
}
