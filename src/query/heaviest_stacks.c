#include "query/call_tree.h"
#include "query/views.h"

enum {
	MOST_FRAMES = 200
};

/* Stacks are one if they have the same functions, and call each from the same line. */
struct merged_stack {
	const struct bucket *example;
	uint64_t weight;
};

typedef VECTOR(struct merged_stack) merged_list;

static bool is_described(const struct selection *selection, const step_list *path, bool from_leaves,
			 struct function_set through)
{
	bool passes_through = !through.has;
	for (size_t i = 0; i < path->count; i++) {
		const struct step *step = &path->items[from_leaves ? path->count - 1 - i : i];
		if (leaves_trail(selection, i, step->place))
			return false;
		passes_through =
			passes_through || through.has[step_function(selection->profile, step)];
	}
	return passes_through && path->count >= selection->query->trail.count;
}

static uint64_t hash_of_path(const struct profile *profile, const step_list *path)
{
	uint64_t hash = 0;
	vector_each(step, path) {
		struct place place = profile->places.items[step->place];
		hash = hash_integer(hash + pack_pair(place.function,
						     step == vector_last(path) ? 0 : place.line));
	}
	return hash;
}

static void merge_stacks(const struct selection *selection, bool from_leaves,
			 struct function_set through, merged_list *merged)
{
	AUTO(map) struct map number_by_hash = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		uint32_t leaf = selection_leaf(selection, bucket, &path);
		if (!bucket_lead(selection, bucket) ||
		    !pins_admit_place(selection->profile, selection->query, leaf) ||
		    (from_leaves && leaves_trail(selection, 0, leaf)))
			continue;
		selection_folded_path(selection, bucket, &path);
		if (!is_described(selection, &path, from_leaves, through))
			continue;
		uint64_t hash = hash_of_path(selection->profile, &path);
		if (!map_get(&number_by_hash, hash)) {
			vector_push(merged, (struct merged_stack){bucket});
			map_put(&number_by_hash, hash, merged->count);
		}
		metrics_combine(&selection->profile->metrics, selection->metric,
				&merged->items[map_get(&number_by_hash, hash) - 1].weight,
				bucket_lead(selection, bucket));
	}
}

static int heaviest_first(const void *left, const void *right)
{
	const struct merged_stack *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->example, b->example);
}

static void add_columns(const struct selection *selection, struct table *table)
{
	const struct metric *metric = &selection->profile->metrics.items[selection->metric];
	const struct column columns[] = {
		{"stack", "Stack", COLUMN_NUMBER},
		{"frames", "Frames", COLUMN_NUMBER},
		{"function", "Function", COLUMN_FUNCTION},
		{"id", "Id", COLUMN_NUMBER},
		{"kind", "Kind", COLUMN_TEXT},
		{"module", "Module", COLUMN_TEXT},
		{"source_file", "Source file", COLUMN_PATH},
		{"source_line", "Line", COLUMN_NUMBER},
		{metric->key, metric->title, metric_column_type(metric), .unit = metric->unit},
		{"percent_of_row", "%", COLUMN_PERCENT},
	};
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = table->columns.count - 1;
}

static struct error *view_stacks(const struct selection *selection, bool from_leaves,
				 struct table *table)
{
	const struct profile *profile = selection->profile;
	struct function_set through = {0};
	if (selection->query->function)
		TRY(selection_functions(selection, &table->arena, &through));
	AUTO_VECTOR merged_list merged = {0};
	merge_stacks(selection, from_leaves, through, &merged);
	vector_sort(&merged, heaviest_first);
	uint64_t total = 0;
	vector_each(stack, &merged)
		metrics_combine(&profile->metrics, selection->metric, &total, stack->weight);
	add_columns(selection, table);
	size_t shown = MIN(merged.count, selection->query->limit ?: SIZE_MAX);
	table->rows_omitted = merged.count - shown;
	AUTO_VECTOR step_list path = {0};
	for (size_t index = 0; index < shown; index++) {
		selection_folded_path(selection, merged.items[index].example, &path);
		for (size_t i = 0; i < MIN(path.count, (size_t)MOST_FRAMES); i++) {
			const struct step *step = vector_last(&path) - i;
			struct place place = profile->places.items[step->place];
			const struct profile_function *function =
				&profile->functions.items[place.function];
			table_add_number(table, index);
			table_add_number(table, path.count);
			table_add_text(table, function->name);
			table_add_number(table, place.function);
			table_add_text(table, code_kind_name(step_code_kind(profile, step)));
			table_add_text(table, profile->modules.items[function->module].name);
			table_add_text(table,
				       place.file ? profile->files.items[place.file].path : "");
			table_add_number(table, i ? place.line : 0);
			table_add_number(table, merged.items[index].weight);
			table_add_percent(table, merged.items[index].weight, total);
		}
	}
	return NULL;
}

struct error *view_stacks_from_roots(const struct selection *selection, struct table *table)
{
	return view_stacks(selection, false, table);
}

struct error *view_stacks_from_leaves(const struct selection *selection, struct table *table)
{
	return view_stacks(selection, true, table);
}
