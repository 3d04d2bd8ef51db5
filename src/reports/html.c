#include "reports/html.h"

#include "base/text.h"
#include "reports/request_options.h"

#define ANSWERS_MARK "<!--answers-->"

static const uint8_t page[] = {
#include <page.html.inc>
};

static const uint8_t policy[] = {
#include <policy.txt.inc>
	0};

struct bytes html_page(void)
{
	return bytes_of(page, sizeof(page));
}

const char *html_policy(void)
{
	return (const char *)policy;
}

/* Only a `<` can end a script element early, and JSON has one only inside a string. */
static int write_escaped(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			fputc(text[i], out);
	}
	return 0;
}

void html_write(FILE *out, json_t *result, json_t *reports)
{
	const uint8_t *mark = memmem(page, sizeof(page), ANSWERS_MARK, strlen(ANSWERS_MARK));
	json_t *answers = json_pack("{soso}", "result", result, "reports", reports);
	fwrite(page, 1, mark - page, out);
	fputs("<script id=\"answers\" type=\"application/json\">", out);
	json_dump_callback(answers, write_escaped, out, JSON_DUMP_FLAGS | JSON_COMPACT);
	fputs("</script>", out);
	fwrite(mark, 1, page + sizeof(page) - mark, out);
	json_decref(answers);
}

static struct error *add_report(struct html_export *export, const char *name,
				const struct arguments *arguments, const struct profile *profile,
				const char *folder)
{
	AUTO(report_request) struct report_request request = {report_kind_named(name), FORMAT_HTML};
	TRY(read_report_options(arguments, &request));
	request.has_depth &= request.kind->is_tree;
	AUTO(report) struct report report = {0};
	TRY(report_prepare(&report, &request, profile, folder));
	json_object_set_new(export->result, "metric",
			    json_string(profile->metrics.items[report.selection.metric].key));
	json_object_set_new(export->reports, name, page_of_report(&report));
	return NULL;
}

struct error *html_export_prepare(struct html_export *export, const struct arguments *arguments,
				  const struct profile *profile, const char *folder)
{
	*export = (struct html_export){page_of_result(profile, folder), json_object()};
	TRY(add_report(export, "summary", arguments, profile, folder));
	if (profile->timeline && !option_given(arguments, "filter") &&
	    !option_given(arguments, "focus"))
		TRY(add_report(export, "concurrency", arguments, profile, folder));
	return add_report(export, "top-down", arguments, profile, folder);
}

void html_export_write(struct html_export *export, FILE *out)
{
	html_write(out, json_incref(export->result), json_incref(export->reports));
}

void html_export_deinit(struct html_export *export)
{
	json_decref(export->result);
	json_decref(export->reports);
}
