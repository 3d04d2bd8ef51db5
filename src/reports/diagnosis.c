#include "reports/diagnosis.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/text.h"
#include "model/plan.h"
#include "reports/display.h"

enum {
	CELL_WIDTH = 9
};

static const struct ability *find(const struct diagnosis *diagnosis, const char *engine,
				  const char *feature)
{
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct ability *ability = &diagnosis->abilities[i];
		if (text_equal(ability->engine ?: "", engine) &&
		    text_equal(ability->feature, feature))
			return ability;
	}
	return NULL;
}

static void write_machine(const struct display *display, const struct fact *facts)
{
	const char *release = facts[FACT_kernel_release].text ?: "";
	AUTO_FREE char *machine = must_format(
		"%s, %" PRIu64 " CPUs, %s%s", facts[FACT_cpu_model].text ?: "Unknown CPU",
		facts[FACT_cpu_count].number, text_starts_with(release, "Windows") ? "" : "Linux ",
		release);
	display_paragraph(display, TONE_PLAIN, "Machine  ", machine);
	if (facts[FACT_core_kinds].text)
		display_paragraph(display, TONE_PLAIN, "Cores    ", facts[FACT_core_kinds].text);
	if (facts[FACT_pipeline_model].text)
		display_paragraph(display, TONE_PLAIN, "Top-down ",
				  facts[FACT_pipeline_model].text);
}

static void write_engine(const struct display *display, const struct diagnosis *diagnosis,
			 const char *engine)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer line = {0};
	put_format(&line, "%-*s", CELL_WIDTH, text_printable(&arena, engine));
	for (enum scope_kind kind = 0; kind <= SCOPE_KIND_COUNT; kind++) {
		const struct ability *ability =
			find(diagnosis, engine,
			     kind < SCOPE_KIND_COUNT ? scope_name(kind) : ABILITY_KERNEL_FRAMES);
		const char *answer = ability && !ability->refusal ? "yes" : "no";
		display_put(display, &line, *answer == 'y' ? TONE_PLAIN : TONE_WARM, answer);
		put_spaces(&line, CELL_WIDTH - strlen(answer));
	}
	display_end_line(display, &line);
}

static bool is_told_already(const struct diagnosis *diagnosis, const struct ability *ability)
{
	for (const struct ability *earlier = diagnosis->abilities; earlier < ability; earlier++)
		if (!earlier->event_kind && text_equal(earlier->refusal ?: "", ability->refusal))
			return true;
	return false;
}

static void write_refusals(const struct display *display, const struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct ability *ability = &diagnosis->abilities[i];
		if (!ability->refusal || ability->event_kind || is_told_already(diagnosis, ability))
			continue;
		fputc('\n', display->out);
		display_paragraph(display, TONE_WARM, "• ", ability->refusal);
		if (ability->remedy)
			display_line(display, TONE_PLAIN, "  Remedy: ", ability->remedy);
	}
}

/* Those of one kind come together. */
static void write_events(const struct display *display, const struct diagnosis *diagnosis)
{
	AUTO(buffer) struct buffer names = {0};
	const struct ability *end = diagnosis->abilities + diagnosis->count;
	fputc('\n', display->out);
	display_line(display, TONE_BOLD, "", "Events that --event takes here");
	for (const struct ability *event = diagnosis->abilities; event < end; event++) {
		if (event->event_kind && !event->refusal)
			put_format(&names, " %s", event->feature);
		if (event->event_kind && names.count &&
		    (event + 1 == end ||
		     !text_equal(event[1].event_kind ?: "", event->event_kind))) {
			AUTO_FREE char *line =
				must_format("%s:%s", event->event_kind, buffer_text(&names));
			display_paragraph(display, TONE_PLAIN, "  ", line);
			names.count = 0;
		}
	}
	const struct ability *tracepoints = find(diagnosis, "", ABILITY_TRACEPOINTS);
	if (tracepoints && !tracepoints->refusal)
		display_paragraph(display, TONE_PLAIN, "  ",
				  "tracepoints: GROUP:NAME, as in available_events of tracefs");
}

void diagnosis_write_text(FILE *out, const struct diagnosis *diagnosis)
{
	struct display display = display_for(out);
	write_machine(&display, diagnosis->facts);
	fputc('\n', out);
	display_line(&display, TONE_BOLD, "", "Engine   Launch   Attach   System   Kernel frames");
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct ability *ability = &diagnosis->abilities[i];
		if (ability->engine && text_equal(ability->feature, scope_name(SCOPE_LAUNCH)))
			write_engine(&display, diagnosis, ability->engine);
	}
	write_events(&display, diagnosis);
	write_refusals(&display, diagnosis);
}

void diagnosis_write_json(FILE *out, const struct diagnosis *diagnosis)
{
	json_t *object = json_object(), *abilities = json_array(), *events = json_array();
	for (const struct fact *fact = diagnosis->facts; fact < diagnosis->facts + FACT_COUNT;
	     fact++)
		if (fact->key)
			json_object_set_new(object, fact->key,
					    fact->text ? json_string(fact->text)
						       : json_integer((json_int_t)fact->number));
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct ability *ability = &diagnosis->abilities[i];
		if (ability->event_kind)
			json_array_append_new(
				events, json_pack("{sssssbss?}", "name", ability->feature, "kind",
						  ability->event_kind, "works", !ability->refusal,
						  "reason", ability->refusal));
		else
			json_array_append_new(
				abilities,
				json_pack("{ss?sssbss?ss?}", "engine", ability->engine, "feature",
					  ability->feature, "works", !ability->refusal, "reason",
					  ability->refusal, "remedy", ability->remedy));
	}
	json_object_set_new(object, "abilities", abilities);
	json_object_set_new(object, "events", events);
	json_dumpf(object, out, JSON_INDENT(2));
	fputc('\n', out);
	json_decref(object);
}
