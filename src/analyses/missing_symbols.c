#include "analyses/missing_symbols.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/system_code.h"
#include "query/tally.h"

const char *symbol_level_description(enum symbol_level level)
{
	static const char *const descriptions[SYMBOL_LEVEL_END] = {
		[SYMBOLS_PENDING] = "no symbols",
		[SYMBOLS_NONE] = "no symbols",
		[SYMBOLS_EXPORTED] = "no symbols but exported ones",
		[SYMBOLS_NAMES] = "no source lines",
		[SYMBOLS_LINES] = "symbols and source lines",
	};
	return descriptions[level];
}

static const char *remedy_for_dotnet(const struct profile_module *module, const char *folder,
				     struct arena *arena)
{
	if (text_equal(module->path, UNNAMED_JIT_MODULE))
		return "let the process's diagnostics stay on, and let it end by itself or outlive "
		       "the collection";
	if (!module->symbols.problem ||
	    (module->symbols.level == SYMBOLS_NAMES && is_of_dotnet(module->kind, module->path)))
		return NULL;
	return arena_format(arena,
			    "build it with a portable PDB, or name the folder of its own files: "
			    "attune resolve -r %s --search-dir DIR",
			    folder);
}

/* NULL if the module has all that attune can use. */
static const char *remedy_for(const struct profile_module *module, const char *folder,
			      struct arena *arena)
{
	if (module->kind == OBJECT_KERNEL && module->symbols.level < SYMBOLS_NAMES)
		return arena_format(arena, "before the next reboot, run: sudo attune resolve -r %s",
				    folder);
	if (module->kind == OBJECT_UNREADABLE)
		return "keep the file whole, readable and in place while the program runs, and "
		       "collect again";
	if (module->kind == OBJECT_ASSEMBLY || module->kind == OBJECT_JIT_OF_IL)
		return remedy_for_dotnet(module, folder, arena);
	if (module->kind == OBJECT_STUB && module->symbols.problem &&
	    !is_of_dotnet(module->kind, module->path))
		return "collect again with its PDB beside it, or with --symbol-path FOLDER; for "
		       "Microsoft's own, that is "
		       "srv*CACHE*https://msdl.microsoft.com/download/symbols";
	/* They come stripped, and the roles say what their time is for. */
	if (is_of_dotnet(module->kind, module->path) ||
	    (module->is_runtime && !is_runtime_module(module->path)))
		return NULL;
	if (module->kind != OBJECT_NATIVE ||
	    (is_runtime_module(module->path) && module->symbols.level == SYMBOLS_NAMES) ||
	    (module->symbols.level == SYMBOLS_LINES && !module->symbols.problem))
		return NULL;
	if (is_system_path(module->path))
		return arena_format(arena,
				    "install its debug package or set DEBUGINFOD_URLS, then run: "
				    "attune resolve -r %s",
				    folder);
	return arena_format(arena,
			    "build it with -g, or name its debug file's folder: attune resolve -r "
			    "%s --search-dir DIR",
			    folder);
}

static const char *remedy_for_import(const struct profile_module *module, const char *folder,
				     struct arena *arena)
{
	if (module->kind == OBJECT_KERNEL && module->symbols.level < SYMBOLS_NAMES)
		return "import it with sudo, where that kernel runs";
	return module->kind == OBJECT_UNREADABLE ? "import it again, with --search-dir and a "
						   "folder that has the file that ran"
						 : remedy_for(module, folder, arena);
}

static int most_touched_first(const void *left, const void *right)
{
	const struct module_without_symbols *a = left, *b = right;
	return COMPARE(b->total, a->total) ?: COMPARE(b->self, a->self) ?: strcmp(a->module->path, b->module->path);
}

/* Packages come without PDBs, and a program may have dozens. */
static void merge_notes_of_absent_pdbs(module_without_symbols_list *modules, const char *folder,
				       struct arena *arena)
{
	enum {
		MOST_NAMED = 3
	};
	AUTO_VECTOR VECTOR(struct module_without_symbols *) alike = {0};
	vector_each(lacking, modules)
		if (text_equal(lacking->module->symbols.problem ?: "", PROBLEM_NO_PDB))
			vector_push(&alike, lacking);
	if (alike.count <= MOST_NAMED)
		return;
	AUTO(buffer) struct buffer names = {0};
	for (size_t i = 0; i < alike.count; i++) {
		if (i < MOST_NAMED)
			put_format(&names, "%s%s (%.3f s)", i ? ", " : "",
				   alike.items[i]->module->name,
				   ns_to_seconds(alike.items[i]->total));
		alike.items[i]->note = NULL;
	}
	alike.items[0]->note = arena_format(
		arena,
		"%zu assemblies have no source lines, as their PDBs were not found; the most "
		"touched are %s. To fix, name their folder: attune resolve -r %s --search-dir DIR",
		alike.count, buffer_text(&names), folder);
}

static const char *describe_amount(const struct selection *selection, uint64_t amount,
				   struct arena *arena)
{
	const struct metric *metric = &selection->profile->metrics.items[selection->metric];
	return metric_column_type(metric) == COLUMN_TIME
		       ? arena_format(arena, "%.3f s", ns_to_seconds(amount))
	       : text_equal(metric->unit, UNIT_BYTES)
		       ? text_of_size(arena, (double)amount, "B")
		       : arena_format(arena, "%s %s", text_of_count(arena, amount), metric->unit);
}

/* A library with dozens of plug-ins would bury the rest of a summary. */
static void merge_slight_notes(module_without_symbols_list *modules, uint64_t whole,
			       struct arena *arena)
{
	enum {
		ALWAYS_TOLD = 6,
		SLIGHT_PERCENT = 5
	};
	struct module_without_symbols *first = NULL;
	size_t told = 0, merged = 0;
	vector_each(lacking, modules) {
		if (!lacking->note || told++ < ALWAYS_TOLD ||
		    percent_of(lacking->total, whole) >= SLIGHT_PERCENT)
			continue;
		first = first ?: lacking;
		lacking->note = merged++ ? NULL : lacking->note;
	}
	if (merged > 1)
		first->note = arena_format(arena,
					   "%zu more modules lack symbols, and each touches %s at "
					   "most; --format json lists them.",
					   merged,
					   text_of_percent(arena, percent_of(first->total, whole)));
}

void list_modules_without_symbols(const struct selection *selection, const char *folder,
				  struct arena *arena, module_without_symbols_list *modules)
{
	const struct profile *profile = selection->profile;
	AUTO_FREE bool *starts_dotnet = must_calloc(profile->modules.count, sizeof(*starts_dotnet));
	AUTO_FREE bool *is_host = must_calloc(profile->modules.count, sizeof(*is_host));
	for (uint32_t id = 1; id < profile->modules.count; id++)
		is_host[id] = text_equal(profile->modules.items[id].name, "libhostfxr.so");
	AUTO(tally) struct tally tally = {selection};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		for (size_t i = tally_follow(&tally, &path, 0); i < path.count; i++) {
			uint32_t id = profile_function_at(profile, path.items[i].place)->module;
			if (i)
				starts_dotnet[vector_last(&tally.levels)->row] |= is_host[id];
			tally_enter(&tally, path.items[i].place, id);
		}
		tally_add_to_path(&tally, bucket);
	}
	tally_follow(&tally, &(step_list){0}, 0);
	for (uint32_t id = 1; id < profile->modules.count; id++) {
		const struct profile_module *module = &profile->modules.items[id];
		struct amount amount = tally_amount(&tally, id);
		/* The SDK makes such a launcher for each program. */
		bool is_launcher = starts_dotnet[id] && amount.self * 100 < amount.total;
		const char *remedy =
			amount.total && !is_launcher
				? (profile_is_imported(profile) ? remedy_for_import
								: remedy_for)(module, folder, arena)
				: NULL;
		if (!remedy)
			continue;
		const char *missing = module->symbols.level == SYMBOLS_LINES
					      ? "incomplete debug information"
					      : symbol_level_description(module->symbols.level);
		if (module->symbols.problem)
			missing = arena_format(arena, "%s (%s)", missing, module->symbols.problem);
		const char *note = arena_format(
			arena, "%s has %s; it touches %s (%s). To fix, %s", module->name, missing,
			describe_amount(selection, amount.total, arena),
			text_of_percent(arena, percent_of(amount.total,
							  selection->totals[selection->metric])),
			remedy);
		vector_push(modules, (struct module_without_symbols){module, missing, remedy, note,
								     amount.self, amount.total,
								     profile->has_cpu_time});
	}
	vector_sort(modules, most_touched_first);
	merge_notes_of_absent_pdbs(modules, folder, arena);
	merge_slight_notes(modules, selection->totals[selection->metric], arena);
}
