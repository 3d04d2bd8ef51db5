#include "engines/pmu/cpu_models.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/interner.h"
#include "base/text.h"
#include "engines/pmu/names.h"
#include "model/pipeline.h"

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* All files, one after the other. Each starts with its name. */
static const unsigned char files[] = {
#include <cpu_models.inc>
	0};

struct statement {
	const char *verb;
	char *rest;
};

struct model {
	struct statement *first, *end;
};

typedef VECTOR(struct statement) statement_list;

static void read_statements(struct arena *arena, statement_list *statements)
{
	char *text = arena_strdup(arena, (const char *)files);
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *verb = strsep(&line, " ");
		if (line && *verb != '#')
			vector_push(statements, (struct statement){verb, line});
	}
}

static bool lists(struct model model, const char *verb, const char *value)
{
	for (const struct statement *statement = model.first; statement < model.end; statement++) {
		AUTO_FREE char *patterns = must_strdup(statement->rest);
		char *rest = text_equal(statement->verb, verb) ? patterns : NULL;
		for (const char *pattern; (pattern = strsep(&rest, " "));)
			if (fnmatch(pattern, value, 0) == 0)
				return true;
	}
	return false;
}

static struct model find_model(const statement_list *statements, const char *cpu, const char *pmu)
{
	struct statement *last = statements->items + statements->count;
	for (struct model model = {statements->items}; model.first < last;
	     model.first = model.end) {
		model.end = model.first + 1;
		while (model.end < last && !text_equal(model.end->verb, "name"))
			model.end++;
		if (lists(model, "cpu", cpu) && lists(model, "pmu", pmu))
			return model;
	}
	return (struct model){0};
}

/* The next key in an expression; empty past the last. */
static struct bytes next_key(const char **text)
{
	while (**text && !islower((unsigned char)**text))
		++*text;
	struct bytes key = bytes_of(*text, strspn(*text, KEY_CHARACTERS));
	*text += key.size;
	return key;
}

static bool is_top_level(struct bytes key)
{
	for (enum pipeline_node node = 0; node < NODE_COUNT; node++)
		if (bytes_equal(key, bytes_of_text(pipeline_node(node)->key)))
			return pipeline_node(node)->parent == NODE_COUNT;
	return false;
}

/* A statement uses only those before it. */
static void find_needed(struct model model, bool only_top_level, struct interner *needed)
{
	interner_add(needed, BYTES_LITERAL(METRIC_CYCLES), NULL);
	interner_add(needed, BYTES_LITERAL(METRIC_INSTRUCTIONS), NULL);
	for (const struct statement *statement = model.end; statement-- > model.first;) {
		const char *text = statement->rest;
		struct bytes key = next_key(&text);
		bool is_node = text_equal(statement->verb, "node");
		if ((is_node && (!only_top_level || is_top_level(key))) ||
		    ((is_node || text_equal(statement->verb, "let")) && interner_find(needed, key)))
			for (; key.size; key = next_key(&text))
				interner_add(needed, key, NULL);
	}
}

struct core {
	struct event_set *events;
	const struct pmu *pmu;
	const char *prefix; /* of its keys */
};

static struct pmu_event *add_event(struct core core, const char *key, const char *title)
{
	struct arena *arena = &core.events->machine.arena;
	struct series series = {
		.key = arena_format(arena, "%s%s", core.prefix, key),
		.title = *core.prefix ? arena_format(arena, "%s on %s", title, core.pmu->name)
				      : title,
		.unit = UNIT_EVENTS,
		.flags = SERIES_OF_EVENT | SERIES_FEEDS_FORMULAS};
	return vector_push(
		core.events,
		(struct pmu_event){series, {{core.pmu}}, 1, .period = CYCLES_PER_SAMPLE});
}

/* KEY VENDOR_NAME TERMS PERIOD */
static void add_listed_event(struct core core, const char *text)
{
	char *rest = arena_strdup(&core.events->machine.arena, text);
	const char *key = strsep(&rest, " "), *title = strsep(&rest, " "),
		   *terms = strsep(&rest, " ");
	struct pmu_event *event = add_event(core, key, title);
	struct error *error = pmu_encode(core.pmu, terms, &event->variants[0].attributes);
	event->period = strtoull(rest, NULL, 10);
	if (error)
		event->series.problem = arena_strdup(&core.events->machine.arena, error->message);
	error_free(error);
}

static void put_formula(struct core core, const struct statement *statement,
			struct buffer *formulas)
{
	put_format(formulas, "%s ", statement->verb);
	for (const char *text = statement->rest; *text;) {
		const char *before = text;
		struct bytes key = next_key(&text);
		put_bytes(formulas, bytes_of(before, text - key.size - before));
		if (bytes_equal(key, BYTES_LITERAL("smt")))
			put_format(formulas, "%d", core.events->machine.has_smt);
		else if (key.size)
			put_format(formulas, "%s%.*s", *text == '(' ? "" : core.prefix,
				   (int)key.size, (const char *)key.data);
	}
	put_u8(formulas, '\n');
}

static void add_model(struct core core, struct model model, bool only_top_level,
		      struct buffer *formulas)
{
	const struct pmu_machine *machine = &core.events->machine;
	AUTO(interner) struct interner needed = {0};
	find_needed(model, only_top_level, &needed);
	if (*core.prefix) {
		add_event(core, METRIC_CYCLES, METRIC_CYCLES)->variants[0] = event_generic_on(
			machine, core.pmu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
		add_event(core, METRIC_INSTRUCTIONS, METRIC_INSTRUCTIONS)->variants[0] =
			event_generic_on(machine, core.pmu, PERF_TYPE_HARDWARE,
					 PERF_COUNT_HW_INSTRUCTIONS);
	}
	for (const struct statement *statement = model.first; statement < model.end; statement++) {
		const char *text = statement->rest;
		if (!interner_find(&needed, next_key(&text)))
			continue;
		if (text_equal(statement->verb, "event"))
			add_listed_event(core, statement->rest);
		else if (text_equal(statement->verb, "node") || text_equal(statement->verb, "let"))
			put_formula(core, statement, formulas);
	}
}

static const char *prefix_of(const struct pmu_machine *machine, const struct pmu *pmu)
{
	for (size_t i = 1; machine->core_kinds > 1 && i < CORE_KIND_COUNT; i++)
		if (text_equal(pmu->name, core_kind(i)->pmu))
			return core_kind(i)->prefix;
	return machine->core_kinds > 1 ? NULL : "";
}

void cpu_models_add_pipeline(struct event_set *events, bool only_top_level)
{
	struct pmu_machine *machine = &events->machine;
	AUTO_VECTOR statement_list statements = {0};
	AUTO(buffer) struct buffer names = {0}, formulas = {0};
	read_statements(&machine->arena, &statements);
	vector_each(pmu, &machine->pmus) {
		struct core core = {events, pmu, prefix_of(machine, pmu)};
		struct model model = find_model(&statements, machine->cpu, pmu->name);
		if (!pmu->is_of_cores || !model.first || !core.prefix)
			continue;
		put_format(&names, "%s%s", names.count ? "; " : "", model.first->rest);
		add_model(core, model, only_top_level, &formulas);
	}
	if (names.count) {
		events->model = arena_strdup(&machine->arena, buffer_text(&names));
		events->formulas = arena_strdup(&machine->arena, buffer_text(&formulas));
	} else {
		events->pipeline_refusal = arena_format(
			&machine->arena, "attune has no top-down formulas for this CPU, %s",
			machine->cpu);
	}
}
