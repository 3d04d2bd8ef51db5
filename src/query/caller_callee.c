#include "query/groups.h"
#include "query/tally.h"
#include "query/views.h"

enum relation {
	CALLER,
	SELF,
	CALLEE,
	RELATION_COUNT
};

static const char *const relation_names[] = {"caller", "self", "callee"};

struct neighbours {
	struct groups groups;
	struct tally tallies[RELATION_COUNT];
};

static void neighbours_deinit(struct neighbours *neighbours)
{
	groups_deinit(&neighbours->groups);
	array_each(tally, neighbours->tallies)
		tally_deinit(tally);
}

/* A caller's amounts are those of the function when called from there. */
static void add_path(struct neighbours *neighbours, struct function_set functions,
		     const struct bucket *bucket, const step_list *path)
{
	const struct profile *profile = neighbours->groups.selection->profile;
	const struct step *leaf = vector_last(path);
	vector_each(step, path) {
		if (!functions.has[step_function(profile, step)])
			continue;
		if (step > path->items)
			tally_add(&neighbours->tallies[CALLER],
				  groups_find(&neighbours->groups, bucket, step[-1].place), bucket,
				  step == leaf);
		tally_add(&neighbours->tallies[SELF],
			  groups_find(&neighbours->groups, bucket, step->place), bucket,
			  step == leaf);
		if (step < leaf)
			tally_add(&neighbours->tallies[CALLEE],
				  groups_find(&neighbours->groups, bucket, step[1].place), bucket,
				  step + 1 == leaf);
	}
}

static struct error *add_relation(const struct neighbours *neighbours, enum relation relation,
				  struct table *table)
{
	const struct tally *tally = &neighbours->tallies[relation];
	const struct selection *selection = tally->selection;
	AUTO(table) struct table rows = {0};
	vector_each(column, &table->columns)
		table_add_column(&rows, *column);
	for (uint32_t group = 1; group < tally->rows.count; group++) {
		if (!tally->rows.items[group].counted)
			continue;
		if (relation != SELF && percent_of(tally_amount(tally, group).total,
						   selection->totals[selection->metric]) <
						selection->query->min_percent) {
			rows.rows_omitted++;
			continue;
		}
		table_add_text(&rows, relation_names[relation]);
		groups_add_cells(&neighbours->groups, group, &rows);
		tally_add_cells(tally, AMOUNTS_BOTH, group, &rows);
	}
	table_sort(&rows, table->lead);
	TRY(view_sort_and_limit(selection->query, &rows));
	for (size_t i = 0; i < rows.cells.count; i++) {
		union cell cell = rows.cells.items[i];
		if (column_is_text(rows.columns.items[i % rows.columns.count].type))
			cell.text = arena_strdup(&table->arena, cell.text);
		vector_push(&table->cells, cell);
	}
	table->rows_omitted += rows.rows_omitted;
	return NULL;
}

struct error *view_caller_callee(const struct selection *selection, struct table *table)
{
	struct function_set functions;
	TRY(selection_functions(selection, &table->arena, &functions));
	AUTO(neighbours)
	struct neighbours neighbours = {.tallies = {{selection}, {selection}, {selection}}};
	groups_init(&neighbours.groups, selection, true);
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_folded_path(selection, bucket, &path);
		add_path(&neighbours, functions, bucket, &path);
	}
	table->shape = TABLE_RELATIONS;
	table->title = functions.name;
	table_add_column(table,
			 (struct column){"relation", "Relation", COLUMN_TEXT, .is_hidden = true});
	groups_add_columns(&neighbours.groups, table);
	tally_add_columns(&neighbours.tallies[SELF], AMOUNTS_BOTH, AMOUNTS_TOTAL, table);
	for (enum relation relation = 0; relation < RELATION_COUNT; relation++)
		TRY(add_relation(&neighbours, relation, table));
	return NULL;
}
