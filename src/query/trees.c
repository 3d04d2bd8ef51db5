#include "query/call_tree.h"
#include "query/views.h"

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
			 id_list *shown)
{
	const struct query *query = tree->tally.selection->query;
	uint64_t base = call_tree_base(tree);
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		uint64_t weight = tally_amount(&tree->tally, node).total;
		if (percent_of(weight, base) >= query->min_percent &&
		    (weight || !query->identifies_rows) && (!is_found || is_found[node]))
			vector_push(shown, node);
	}
	if (!query->limit)
		return;
	ids_order_by(shown, tally_rank_by_total, &tree->tally);
	size_t kept = 0, counted = 0;
	vector_each(node, shown)
		if ((counts_only_roots && tree->nodes.items[*node].parent) ||
		    counted++ < call_tree_row_limit(query))
			shown->items[kept++] = *node;
	shown->count = kept;
}

struct tree_rows {
	struct call_tree tree;
	enum amounts amounts;
};

static void free_rows(void *source)
{
	struct tree_rows *rows = source;
	call_tree_deinit(&rows->tree);
	free(rows);
}

static uint32_t depth_of(const void *source, uint32_t id)
{
	return ((const struct tree_rows *)source)->tree.nodes.items[id].depth - 1;
}

static void add_row(const void *source, uint32_t id, struct table *table)
{
	const struct tree_rows *rows = source;
	const struct tree_node *node = &rows->tree.nodes.items[id];
	table_add_number(table, depth_of(source, id));
	groups_add_cells(&rows->tree.groups, node->group, table);
	if (rows->tree.tally.selection->query->identifies_rows) {
		table_add_number(table, node->children);
		table_add_text(table, code_kind_name(node->kind));
	}
	tally_add_cells(&rows->tree.tally, rows->amounts, id, table);
}

static void read_ahead(const void *source, uint32_t id)
{
	const struct call_tree *tree = &((const struct tree_rows *)source)->tree;
	__builtin_prefetch(&tree->nodes.items[id]);
	tally_read_ahead(&tree->tally, id);
}

struct sibling {
	uint32_t node;
	uint64_t weight;
	union cell sort_key;
};

static int by_key(const void *left, const void *right, void *type)
{
	const struct sibling *a = left, *b = right;
	return table_compare_cells(*(enum column_type *)type, a->sort_key, b->sort_key) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->node, b->node);
}

/* Of a node that is shown. 0 is none. */
struct links {
	uint32_t first_child, next_sibling;
};

static void order_children(const struct call_tree *tree, struct links *links, uint32_t parent,
			   struct table *table, size_t column)
{
	uint32_t *link = &links[parent].first_child;
	if (!*link || !links[*link].next_sibling)
		return;
	AUTO_VECTOR VECTOR(struct sibling) siblings = {0};
	for (uint32_t node = *link; node; node = links[node].next_sibling)
		vector_push(&siblings,
			    (struct sibling){node, tally_amount(&tree->tally, node).total,
					     table_planned_cell(table, node, column)});
	qsort_r(siblings.items, siblings.count, sizeof(*siblings.items), by_key,
		&table->columns.items[column].type);
	vector_each(sibling, &siblings) {
		*link = sibling->node;
		link = &links[sibling->node].next_sibling;
	}
	*link = 0;
}

/* Drops those whose parent is not shown. There is no recursion, since a stack can be of any depth.
 */
static void put_in_preorder(const struct call_tree *tree, struct table *table, size_t sort_column)
{
	id_list *shown = &table->plan.ids;
	AUTO_FREE struct links *links = must_calloc(tree->nodes.count, sizeof(*links));
	vector_each(node, shown) {
		struct links *parent = &links[tree->nodes.items[*node].parent];
		links[*node].next_sibling = parent->first_child;
		parent->first_child = *node;
	}
	shown->count = 0;
	for (uint32_t node = 0;;) {
		order_children(tree, links, node, table, sort_column);
		uint32_t next = links[node].first_child;
		for (; !next && node; node = tree->nodes.items[node].parent)
			next = links[node].next_sibling;
		if (!next)
			return;
		vector_push(shown, node = next);
	}
}

static void add_columns(const struct tree_rows *rows, bool from_leaves, struct table *table)
{
	table_add_column(table,
			 (struct column){"depth", "Depth", COLUMN_NUMBER, .is_hidden = true});
	groups_add_columns(&rows->tree.groups, table);
	if (rows->tree.tally.selection->query->identifies_rows) {
		table_add_column(table, (struct column){"children", "Children", COLUMN_NUMBER,
							.is_hidden = true});
		table_add_column(table,
				 (struct column){"kind", "Kind", COLUMN_TEXT, .is_hidden = true});
	}
	tally_add_columns(&rows->tree.tally, rows->amounts,
			  from_leaves ? AMOUNTS_SELF : AMOUNTS_TOTAL, table);
}

static struct error *view_tree(const struct selection *selection, bool from_leaves,
			       struct table *table)
{
	const struct query *query = selection->query;
	struct tree_rows *rows = must_calloc(1, sizeof(*rows));
	table->shape = TABLE_TREE;
	table->plan = (struct row_plan){.source = rows, add_row, free_rows, read_ahead, depth_of};
	const struct call_tree *tree = &rows->tree;
	TRY(call_tree_init(&rows->tree, selection, from_leaves));
	rows->amounts = from_leaves ? AMOUNTS_SELF : AMOUNTS_BOTH;
	add_columns(rows, from_leaves, table);
	size_t sort = table->lead;
	if (query->sort)
		TRY(table_sort_column(table, query->sort, &sort));

	uint64_t found = 0;
	AUTO_FREE bool *is_found = query->search ? find_matches(tree, &found) : NULL;
	table->found_percent = percent_of(found, selection->totals[selection->metric]);
	choose_nodes(tree, call_tree_limits_only_roots(query, from_leaves), is_found,
		     &table->plan.ids);
	put_in_preorder(tree, table, sort);
	table->omits_further_rows = tree->lacks_thin_nodes;
	table->rows_omitted = tree->nodes_left_out + tree->nodes.count - 1 - table_row_count(table);
	if (!query->accepts_plan)
		table_make_rows(table);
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
