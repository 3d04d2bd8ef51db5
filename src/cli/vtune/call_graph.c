/* gprof-cc. Totals come from whole stacks, so recursion needs none of gprof's cycles. */
#include <math.h>

#include "base/clock.h"
#include "cli/vtune/columns.h"
#include "query/call_arcs.h"

struct entry {
	const struct call_arc *own;
	uint32_t number;
	VECTOR(const struct call_arc *) callers, callees;
};

struct graph {
	struct vtune_report *report;
	arc_list arcs;
	VECTOR(struct entry) entries; /* by function */
	double scale;
};

static void graph_deinit(struct graph *graph)
{
	vector_each(entry, &graph->entries) {
		vector_free(&entry->callers);
		vector_free(&entry->callees);
	}
	vector_free(&graph->entries);
	vector_free(&graph->arcs);
}

static const char *index_of(const struct graph *graph, uint32_t function)
{
	return arena_format(&graph->report->sheet.arena, "[%u]",
			    graph->entries.items[function].number);
}

static const char *name_of(const struct graph *graph, uint32_t id)
{
	const struct profile *profile = graph->report->profile;
	const struct profile_function *function = &profile->functions.items[id];
	return vtune_function_name(function->name, profile->modules.items[function->module].name,
				   &graph->report->sheet.arena);
}

/* `function` is the caller or the callee. */
static void add_row(const struct graph *graph, const struct call_arc *arc, uint32_t function)
{
	struct table *sheet = &graph->report->sheet;
	const struct selection *selection = &graph->report->selection;
	bool is_own = !arc->caller;
	double scale = is_own || arc->caller != arc->callee ? graph->scale : NAN;
	table_add_text(sheet, is_own ? index_of(graph, function) : "");
	table_add_real(sheet,
		       is_own ? percent_of(arc->amount.total, selection->totals[selection->metric])
			      : NAN);
	table_add_real(sheet, (double)arc->amount.self * scale);
	table_add_real(sheet, (double)(arc->amount.total - arc->amount.self) * scale);
	table_add_text(sheet, arena_format(&sheet->arena, "%s%s", is_own ? "" : "  ",
					   name_of(graph, function)));
	table_add_text(sheet, index_of(graph, function));
}

static void add_entry(const struct graph *graph, const struct entry *entry)
{
	enum {
		NAME_FROM_END = 2
	};
	struct table *sheet = &graph->report->sheet, *appendix = &graph->report->appendix;
	if (!entry->callers.count) {
		sheet_add_blank_row(sheet);
		sheet->cells.items[sheet->cells.count - NAME_FROM_END].text = "  <spontaneous>";
	}
	for (size_t i = entry->callers.count; i-- > 0;)
		add_row(graph, entry->callers.items[i], entry->callers.items[i]->caller);
	add_row(graph, entry->own, entry->own->callee);
	vector_each(arc, &entry->callees)
		add_row(graph, *arc, (*arc)->callee);
	sheet_add_blank_row(sheet);
	table_add_text(appendix, index_of(graph, entry->own->callee));
	table_add_text(appendix, name_of(graph, entry->own->callee));
}

static void add_columns(struct vtune_report *report, const struct metric *metric)
{
	struct table *sheet = &report->sheet;
	const char *title = vtune_metric_title(metric, false, &sheet->arena) ?: metric->title;
	sheet->shape = TABLE_RELATIONS;
	sheet_add_text_column(sheet, "Index", true);
	sheet_add_real_column(sheet, arena_format(&sheet->arena, "%% %s:Total", title),
			      UNIT_OF_GPROF);
	sheet_add_real_column(sheet, arena_format(&sheet->arena, "%s:Self", title), UNIT_OF_GPROF);
	sheet_add_real_column(sheet, arena_format(&sheet->arena, "%s:Children", title),
			      UNIT_OF_GPROF);
	sheet_add_text_column(sheet, "Name", true);
	sheet_add_text_column(sheet, "Index", true);
	report->appendix.title = "Index by function name";
	sheet_add_text_column(&report->appendix, "Index", true);
	sheet_add_text_column(&report->appendix, "Function", true);
}

struct error *vtune_call_graph(struct vtune_report *report)
{
	TRY(vtune_select(report));
	const struct metric *metric = &report->profile->metrics.items[report->selection.metric];
	AUTO(graph)
	struct graph graph = {
		report, .scale = metric_column_type(metric) == COLUMN_TIME ? ns_to_seconds(1) : 1};
	add_columns(report, metric);
	list_call_arcs(&report->selection, &graph.arcs);
	vector_extend_to(&graph.entries, report->profile->functions.count);
	uint32_t count = 0;
	vector_each(arc, &graph.arcs) {
		struct entry *callee = &graph.entries.items[arc->callee];
		if (arc->caller) {
			vector_push(&callee->callers, arc);
			vector_push(&graph.entries.items[arc->caller].callees, arc);
		} else {
			callee->own = arc;
			callee->number = ++count;
		}
	}
	vector_each(arc, &graph.arcs)
		if (!arc->caller)
			add_entry(&graph, &graph.entries.items[arc->callee]);
	table_sort(&report->appendix, 1);
	return NULL;
}
