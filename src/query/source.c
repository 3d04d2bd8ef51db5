#include "query/source_lines.h"
#include "query/tally.h"
#include "query/views.h"

/* How far past a sampled line the end of its function is looked for. */
enum {
	LONGEST_COLD_STRETCH = 2000
};

struct sampled_line {
	uint32_t file, line;
	uint32_t function;
	uint32_t row;
};

struct listing {
	const struct selection *selection;
	struct tally tally;
	struct map row_by_line, rough_lines;
	VECTOR(struct sampled_line) lines;
	struct source_cache sources;
	struct table *table;
};

static void listing_deinit(struct listing *listing)
{
	tally_deinit(&listing->tally);
	map_deinit(&listing->row_by_line);
	map_deinit(&listing->rough_lines);
	vector_free(&listing->lines);
	source_cache_deinit(&listing->sources);
}

static uint32_t row_of_place(struct listing *listing, struct place place)
{
	uint32_t row = map_get(&listing->row_by_line, pack_pair(place.file, place.line));
	if (!row) {
		row = listing->lines.count + 1;
		vector_push(&listing->lines,
			    (struct sampled_line){place.file, place.line, place.function, row});
		map_put(&listing->row_by_line, pack_pair(place.file, place.line), row);
	}
	return row;
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct sampled_line *a = left, *b = right;
	return COMPARE(pack_pair(a->file, a->line), pack_pair(b->file, b->line));
}

static void tally_lines(struct listing *listing, struct function_set functions)
{
	const struct profile *profile = listing->selection->profile;
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &listing->selection->buckets) {
		selection_path(listing->selection, bucket, &path);
		vector_each(step, &path) {
			struct place place = profile->places.items[step->place];
			if (!functions.has[place.function])
				continue;
			tally_add(&listing->tally, row_of_place(listing, place), bucket,
				  step == vector_last(&path));
			if (place.is_rough &&
			    step->frame == profile->stacks.items[bucket->stack].frame)
				map_put(&listing->rough_lines, pack_pair(place.file, place.line),
					true);
		}
	}
	vector_sort(&listing->lines, by_file_and_line);
}

static size_t indentation(const char *line)
{
	return strspn(line, " \t");
}

/* Debug information does not say where a function ends, so its layout has to. */
static uint32_t closing_line(struct source_lines text, uint32_t first, uint32_t last_sampled)
{
	size_t outer = indentation(source_line_text(text, first));
	const char *head = source_line_text(text, first);
	if (last_sampled == first && strchr(head, '}'))
		return first;
	for (uint32_t line = last_sampled;
	     line <= text.count && line < last_sampled + LONGEST_COLD_STRETCH; line++) {
		const char *candidate = source_line_text(text, line);
		if (indentation(candidate) <= outer && candidate[indentation(candidate)] == '}')
			return line;
	}
	return last_sampled;
}

/* Bytecode has lines only for statements, so a method's heading is the line that the first is
 * under. */
static uint32_t heading_line(struct source_lines text, uint32_t first_statement)
{
	enum {
		LONGEST_PREAMBLE = 60
	};
	const char *first = source_line_text(text, first_statement);
	for (uint32_t line = first_statement - 1; line && line + LONGEST_PREAMBLE > first_statement;
	     line--) {
		const char *candidate = source_line_text(text, line);
		if (candidate[indentation(candidate)] == '}' &&
		    indentation(candidate) <= indentation(first))
			break;
		if (candidate[indentation(candidate)] &&
		    indentation(candidate) < indentation(first))
			return strchr(candidate, '(') ? line : first_statement;
	}
	return first_statement;
}

static void add_row(struct listing *listing, uint32_t file, uint32_t line, struct source_lines text)
{
	struct table *table = listing->table;
	table_add_text(table, listing->selection->profile->files.items[file].path);
	if (listing->rough_lines.count)
		table_add_text(table,
			       map_get(&listing->rough_lines, pack_pair(file, line)) ? "~" : "");
	table_add_number(table, line);
	table_add_text(table, source_line_text(text, line));
	tally_add_cells(&listing->tally, AMOUNTS_BOTH,
			map_get(&listing->row_by_line, pack_pair(file, line)), table);
}

/* `sampled` to `end` are the lines of one file. Each brings the whole of its function. */
static void add_file(struct listing *listing, const struct sampled_line *sampled,
		     const struct sampled_line *end, struct source_lines text)
{
	for (uint64_t next = 0; sampled < end; sampled++) {
		const struct profile_function *function =
			&listing->selection->profile->functions.items[sampled->function];
		uint32_t first = sampled->line, last = sampled->line;
		if (function->file == sampled->file && function->line && function->line <= first &&
		    first <= text.count) {
			first = function->is_managed ? heading_line(text, function->line)
						     : function->line;
			last = closing_line(text, first, last);
		}
		for (uint64_t line = MAX(next, (uint64_t)first); line <= last; line++)
			add_row(listing, sampled->file, line, text);
		next = MAX(next, (uint64_t)last + 1);
	}
}

static void note_missing_text(const struct listing *listing, uint32_t file)
{
	const struct profile *profile = listing->selection->profile;
	table_add_note(listing->table,
		       "The text of %s was %s. To add it: attune resolve --source-search-dir DIR",
		       profile->files.items[file].path,
		       profile_sum(profile, FACT_sources_omitted) ? "kept out by --no-source"
								  : "not found");
}

static struct error *explain_no_lines(const struct listing *listing, struct function_set functions)
{
	const struct profile *profile = listing->selection->profile;
	const struct profile_module *module =
		&profile->modules
			 .items[profile->functions.items[listing->lines.items[0].function].module];
	struct error *error = error_new("no source lines are known for '%s'", functions.name);
	if (module->kind == OBJECT_ASSEMBLY || module->kind == OBJECT_JIT_OF_IL)
		return error_remedy(error,
				    "'attune report assembly' works without them; for lines, name "
				    "the folder of the PDB of %s: attune resolve --search-dir DIR",
				    module->name);
	if (object_is_method(module->kind))
		return error_remedy(
			error,
			"compile it without -g:none, or choose another with --function NAME");
	if (module->kind != OBJECT_NATIVE)
		return error_remedy(error, "choose a function of the program with --function NAME");
	return error_remedy(error,
			    "'attune report assembly' works without them; for lines, build %s with "
			    "-g, or install its debug file and run 'attune resolve'",
			    module->name);
}

struct error *view_source(const struct selection *selection, struct table *table)
{
	struct function_set functions;
	TRY(selection_functions(selection, &table->arena, &functions));
	AUTO(listing)
	struct listing listing = {selection,
				  {selection},
				  .sources = {selection->profile, &table->arena},
				  .table = table};
	tally_lines(&listing, functions);
	if (listing.lines.count && !vector_last(&listing.lines)->file)
		return explain_no_lines(&listing, functions);

	table->shape = selection->query->sort ? TABLE_FLAT : TABLE_SOURCE;
	table->title = functions.name;
	table_add_column(table, (struct column){"source_file", "Source file", COLUMN_PATH,
						.is_hidden = true});
	if (listing.rough_lines.count)
		table_add_column(table, (struct column){"approximate", "~", COLUMN_TEXT});
	table_add_column(table, (struct column){"source_line", "Line", COLUMN_NUMBER});
	table_add_column(table, (struct column){"source_text", "Source", COLUMN_TEXT});
	tally_add_columns(&listing.tally, AMOUNTS_BOTH, AMOUNTS_TOTAL, table);
	for (size_t first = 0, end = 0; first < listing.lines.count; first = end) {
		uint32_t file = listing.lines.items[first].file;
		while (end < listing.lines.count && listing.lines.items[end].file == file)
			end++;
		struct source_lines text;
		TRY(source_cache_read(&listing.sources, file, &text));
		if (file && !text.count)
			note_missing_text(&listing, file);
		add_file(&listing, &listing.lines.items[first], &listing.lines.items[end], text);
	}
	source_cache_add_warnings(&listing.sources, table);
	return view_sort_and_limit(selection->query, table);
}
