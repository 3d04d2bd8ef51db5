#include "symbols/debug_info.h"

#include <dwarf.h>

enum {
	DEEPEST_NESTING = 256
};

enum index_depth {
	NOT_INDEXED,
	INDEXED_NAMESPACES,
	/* Local classes and nested functions are rare, and finding them means reading every entry.
	 */
	INDEXED_EVERYTHING,
};

struct dwarf_unit {
	Dwarf_Die entry; /* holds the line table, also when the rest is in a .dwo file */
	enum index_depth indexed;
	dwarf_span_list functions;
};

static int by_start(const void *left, const void *right)
{
	const struct dwarf_span *a = left, *b = right;
	return COMPARE(a->range.start.v, b->range.start.v);
}

static void add_spans(dwarf_span_list *spans, Dwarf_Die *entry, struct dwarf_span span)
{
	Dwarf_Addr base;
	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(entry, next, &base, &span.range.start.v, &span.range.end.v)) > 0;)
		/* Linkers put code that they discarded at 0 or 1. */
		if (span.range.start.v > 1 && span.range.end.v > span.range.start.v)
			vector_push(spans, span);
}

static struct dwarf_span *find_span(const dwarf_span_list *spans, struct image_addr address)
{
	struct dwarf_span *span = vector_floor(spans, range.start.v, address.v);
	return span && image_range_has(span->range, address) ? span : NULL;
}

/* libdw trusts the last string of a section to end, so one that may not gets a NUL after it. */
static Dwarf *open_dwarf(const struct elf_file *file, struct arena *arena)
{
	static const char *const holders_of_strings[] = {
		".debug_info",	".debug_str",  ".debug_line_str",
		".zdebug_info", ".zdebug_str", ".zdebug_line_str",
	};
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	array_each(name, holders_of_strings) {
		Elf_Data *data = elf_getdata(elf_section_named(file, *name).handle, NULL);
		if (data && data->d_buf && data->d_size && ((char *)data->d_buf)[data->d_size - 1])
			data->d_buf = arena_copy(arena, data->d_buf, data->d_size);
	}
	return dwarf;
}

bool debug_info_open(struct debug_info *info, const struct elf_file *file,
		     const struct elf_file *supplement)
{
	info->dwarf = open_dwarf(file, &info->names.arena);
	if (info->dwarf && supplement->elf &&
	    (info->supplement = open_dwarf(supplement, &info->names.arena)))
		dwarf_setalt(info->dwarf, info->supplement);

	/* .debug_aranges would be quicker to read, but clang leaves it out. */
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;
	int status = -1;
	while (info->dwarf && (status = dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL,
							&entry, NULL)) == 0) {
		if (!entry.addr)
			continue;
		add_spans(&info->unit_spans, &entry,
			  (struct dwarf_span){.unit = info->units.count});
		vector_push(&info->units, (struct dwarf_unit){.entry = entry});
	}
	vector_sort(&info->unit_spans, by_start);
	if (status < 0 || !info->unit_spans.count)
		info->problem =
			"its debug information is damaged, or in a form that attune cannot read";
	return info->unit_spans.count > 0;
}

void debug_info_deinit(struct debug_info *info)
{
	vector_each(unit, &info->units)
		vector_free(&unit->functions);
	vector_free(&info->units);
	vector_free(&info->unit_spans);
	dwarf_names_deinit(&info->names);
	dwarf_end(info->dwarf);
	dwarf_end(info->supplement);
	*info = (struct debug_info){0};
}

/*
 * A walk down a tree of entries only ever moves forward. In a damaged file the children of a scope
 * can run on into its siblings, and to visit those again at each level would take for ever.
 */
struct descent {
	const void *latest;
	int nesting;
};

static bool is_first_visit(struct descent *descent, const Dwarf_Die *entry)
{
	if ((uintptr_t)entry->addr <= (uintptr_t)descent->latest ||
	    descent->nesting > DEEPEST_NESTING)
		return false;
	descent->latest = entry->addr;
	return true;
}

static void index_functions(struct dwarf_unit *unit, Dwarf_Die *scope, struct descent *descent)
{
	Dwarf_Die entry;
	descent->nesting++;
	for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		if (!is_first_visit(descent, &entry))
			continue;
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_subprogram)
			add_spans(&unit->functions, &entry, (struct dwarf_span){.function = entry});
		if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    unit->indexed == INDEXED_EVERYTHING)
			index_functions(unit, &entry, descent);
	}
	descent->nesting--;
}

static void index_deeper(struct debug_info *info, struct dwarf_unit *unit)
{
	unit->indexed++;
	unit->functions.count = 0;
	uint8_t type = 0;
	Dwarf_Die split = {0};
	dwarf_cu_info(unit->entry.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		index_functions(unit, &unit->entry, &(struct descent){0});
	else if (split.addr)
		index_functions(unit, &split, &(struct descent){0});
	else
		info->problem = "a .dwo file of its split debug information was not found, so "
				"inlined functions are missing";
	vector_sort(&unit->functions, by_start);
}

static const struct dwarf_span *find_function(struct debug_info *info, struct dwarf_unit *unit,
					      struct image_addr address)
{
	const struct dwarf_span *span;
	while (!(span = find_span(&unit->functions, address)) &&
	       unit->indexed != INDEXED_EVERYTHING)
		index_deeper(info, unit);
	return span;
}

static struct dwarf_unit *find_unit(const struct debug_info *info, struct image_addr address)
{
	const struct dwarf_span *span = find_span(&info->unit_spans, address);
	return span ? &info->units.items[span->unit] : NULL;
}

/* Finds the function that is inlined directly into `scope` at `address`, through any blocks. */
static bool find_inlined(Dwarf_Die *scope, struct image_addr address, Dwarf_Die *inlined,
			 struct descent *descent)
{
	Dwarf_Die entry;
	descent->nesting++;
	for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		if (!is_first_visit(descent, &entry))
			continue;
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&entry, address.v) > 0) {
			*inlined = entry;
			return true;
		}
		bool may_hold_it =
			tag == DW_TAG_lexical_block && (dwarf_haspc(&entry, address.v) > 0 ||
							(!dwarf_hasattr(&entry, DW_AT_low_pc) &&
							 !dwarf_hasattr(&entry, DW_AT_ranges)));
		if (may_hold_it && find_inlined(&entry, address, inlined, descent))
			return true;
	}
	descent->nesting--;
	return false;
}

const char *debug_info_line(struct debug_info *info, struct image_addr address, uint32_t *line)
{
	struct dwarf_unit *unit = find_unit(info, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->entry, address.v) : NULL;
	int number = 0;
	if (row)
		dwarf_lineno(row, &number);
	else if (unit && dwarf_getsrclines(&unit->entry, &(Dwarf_Lines *){0}, &(size_t){0}) != 0)
		info->problem = "its line table is damaged";
	*line = MAX(number, 0);
	return row ? dwarf_names_path(&info->names, &unit->entry, dwarf_linesrc(row, NULL, NULL))
		   : NULL;
}

void debug_info_locate(struct debug_info *info, struct image_addr address, location_list *locations)
{
	struct location *location = vector_push(locations, (struct location){0});
	struct dwarf_unit *unit = find_unit(info, address);
	const struct dwarf_span *span = unit ? find_function(info, unit, address) : NULL;
	if (span) {
		Dwarf_Die scope = span->function;
		Dwarf_Attribute attribute;
		location->function = *dwarf_names_function(&info->names, &scope);
		for (struct descent descent = {0};
		     find_inlined(&scope, address, &scope, &descent);) {
			location->file = dwarf_names_file(
				&info->names, dwarf_attr(&scope, DW_AT_call_file, &attribute));
			location->line =
				dwarf_number(dwarf_attr(&scope, DW_AT_call_line, &attribute));
			location = vector_push(locations, (struct location){*dwarf_names_function(
								  &info->names, &scope)});
			location->function.name = location->function.name ?: "[inlined]";
		}
	}
	location->file = debug_info_line(info, address, &location->line);
}
