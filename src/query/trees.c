#include "query/call_tree.h"
#include "query/views.h"

struct shown_node {
	uint32_t node, parent;
	uint64_t weight;
	union cell sort_key;
};

typedef VECTOR(struct shown_node) shown_list;

static int heaviest_first(const void *left, const void *right)
{
	const struct shown_node *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->node, b->node);
}

static int by_parent_and_key(const void *left, const void *right, void *type)
{
	const struct shown_node *a = left, *b = right;
	return COMPARE(a->parent, b->parent) ?: table_compare_cells(*(enum column_type *)type, a->sort_key, b->sort_key) ?: heaviest_first(a, b);
}

/* By node: whether it matches the search, or leads to one that does. Adds up the outermost matches.
 */
static bool *find_matches(const struct call_tree *tree, uint64_t *weight)
{
	bool *is_found = must_calloc(tree->nodes.count, sizeof(*is_found));
	AUTO_FREE bool *is_covered = must_calloc(tree->nodes.count, sizeof(*is_covered));
	AUTO_VECTOR VECTOR(bool) matches = {0};
	for (uint32_t group = 0; group <= tree->groups.members.count; group++)
		vector_push(&matches, group && groups_match_search(&tree->groups, group));
	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		const struct tree_node *node = &tree->nodes.items[id];
		is_found[id] = matches.items[node->group];
		is_covered[id] = is_found[id] || is_covered[node->parent];
		*weight += is_found[id] && !is_covered[node->parent]
				   ? tally_amount(&tree->tally, id).total
				   : 0;
	}
	for (uint32_t id = tree->nodes.count; id-- > 1;)
		is_found[tree->nodes.items[id].parent] |= is_found[id];
	return is_found;
}

/* No child outweighs its parent, so the heaviest nodes form a tree. `is_found` may be NULL. */
static void choose_nodes(const struct call_tree *tree, bool counts_only_roots, const bool *is_found,
			 shown_list *shown)
{
	const struct query *query = tree->tally.selection->query;
	uint64_t base = call_tree_base(tree);
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		uint64_t weight = tally_amount(&tree->tally, node).total;
		if (percent_of(weight, base) >= query->min_percent &&
		    (weight || !query->identifies_rows) && (!is_found || is_found[node]))
			vector_push(shown, (struct shown_node){node, tree->nodes.items[node].parent,
							       weight});
	}
	if (!query->limit)
		return;
	vector_sort(shown, heaviest_first);
	size_t kept = 0, counted = 0;
	vector_each(candidate, shown)
		if ((counts_only_roots && candidate->parent) ||
		    counted++ < query->limit + query->trail.count)
			shown->items[kept++] = *candidate;
	shown->count = kept;
}

struct tree_writer {
	const struct call_tree *tree;
	enum amounts amounts;
	uint32_t *
		children; /* by node, how many have weight; NULL unless the query identifies rows */
	struct table *table;
};

static uint32_t *count_children(const struct call_tree *tree, struct arena *arena)
{
	uint32_t *children = ARENA_NEW(arena, uint32_t, tree->nodes.count);
	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		children[id] += tree->nodes.items[id].is_cut;
		children[tree->nodes.items[id].parent] += tally_amount(&tree->tally, id).total > 0;
	}
	return children;
}

static void add_row(const struct tree_writer *writer, uint32_t id)
{
	const struct tree_node *node = &writer->tree->nodes.items[id];
	table_add_number(writer->table, node->depth - 1);
	groups_add_cells(&writer->tree->groups, node->group, writer->table);
	if (writer->children) {
		table_add_number(writer->table, writer->children[id]);
		table_add_text(writer->table, code_kind_name(node->kind));
	}
	tally_add_cells(&writer->tree->tally, writer->amounts, id, writer->table);
}

/* `shown` is sorted by parent. There is no recursion, since a stack can be of any depth. */
static void add_rows_in_preorder(const struct tree_writer *writer, const shown_list *shown)
{
	const struct call_tree *tree = writer->tree;
	AUTO_FREE size_t *next_child = must_calloc(tree->nodes.count, sizeof(*next_child));
	for (size_t i = shown->count; i-- > 0;)
		next_child[shown->items[i].parent] = i;
	for (uint32_t node = 0;;) {
		size_t next = next_child[node]++;
		if (next < shown->count && shown->items[next].parent == node) {
			node = shown->items[next].node;
			add_row(writer, node);
		} else if (node) {
			node = tree->nodes.items[node].parent;
		} else {
			return;
		}
	}
}

static struct error *view_tree(const struct selection *selection, bool from_leaves,
			       struct table *table)
{
	AUTO(call_tree) struct call_tree tree;
	TRY(call_tree_init(&tree, selection, from_leaves));
	enum amounts amounts = from_leaves ? AMOUNTS_SELF : AMOUNTS_BOTH;
	table->shape = TABLE_TREE;
	table_add_column(table,
			 (struct column){"depth", "Depth", COLUMN_NUMBER, .is_hidden = true});
	groups_add_columns(&tree.groups, table);
	const struct query *query = selection->query;
	struct tree_writer writer = {&tree, amounts, .table = table};
	if (query->identifies_rows) {
		writer.children = count_children(&tree, &table->arena);
		table_add_column(table, (struct column){"children", "Children", COLUMN_NUMBER,
							.is_hidden = true});
		table_add_column(table,
				 (struct column){"kind", "Kind", COLUMN_TEXT, .is_hidden = true});
	}
	tally_add_columns(&tree.tally, amounts, from_leaves ? AMOUNTS_SELF : AMOUNTS_TOTAL, table);
	size_t sort = table->lead;
	if (query->sort)
		TRY(table_sort_column(table, query->sort, &sort));

	AUTO_VECTOR shown_list shown = {0};
	uint64_t found = 0;
	AUTO_FREE bool *is_found = query->search ? find_matches(&tree, &found) : NULL;
	table->found_percent = percent_of(found, selection->totals[selection->metric]);
	choose_nodes(&tree, from_leaves && !query->identifies_rows, is_found, &shown);
	vector_each(node, &shown) {
		add_row(&writer, node->node);
		node->sort_key = table_row(table, 0)[sort];
		table->cells.count = 0;
	}
	if (shown.count)
		qsort_r(shown.items, shown.count, sizeof(*shown.items), by_parent_and_key,
			&table->columns.items[sort].type);
	add_rows_in_preorder(&writer, &shown);
	table->omits_further_rows = tree.lacks_thin_nodes;
	if (tree.lacks_thin_nodes && !query->may_skip_counting)
		table_add_note(table,
			       "The tree is too large to count all the rows that are left out.");
	table->rows_omitted = tree.nodes.count - 1 - table_row_count(table);
	return NULL;
}

struct error *view_top_down(const struct selection *selection, struct table *table)
{
	return view_tree(selection, false, table);
}

struct error *view_bottom_up(const struct selection *selection, struct table *table)
{
	return view_tree(selection, true, table);
}
