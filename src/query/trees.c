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

/* No child outweighs its parent, so the heaviest nodes form a tree. From the leaves, roots count.
 */
static void choose_nodes(const struct call_tree *tree, bool from_leaves, shown_list *shown)
{
	const struct selection *selection = tree->tally.selection;
	const struct query *query = selection->query;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		uint64_t weight = tally_amount(&tree->tally, node).total;
		if (percent_of(weight, selection->totals[selection->metric]) >= query->min_percent)
			vector_push(shown, (struct shown_node){node, tree->nodes.items[node].parent,
							       weight});
	}
	if (!query->limit)
		return;
	vector_sort(shown, heaviest_first);
	size_t kept = 0, counted = 0;
	vector_each(candidate, shown)
		if ((from_leaves && candidate->parent) || counted++ < query->limit)
			shown->items[kept++] = *candidate;
	shown->count = kept;
}

static void add_row(const struct call_tree *tree, enum amounts amounts, uint32_t node, size_t depth,
		    struct table *table)
{
	table_add_number(table, depth);
	groups_add_cells(&tree->groups, tree->nodes.items[node].group, table);
	tally_add_cells(&tree->tally, amounts, node, table);
}

/* `shown` is sorted by parent. There is no recursion, since a stack can be of any depth. */
static void add_rows_in_preorder(const struct call_tree *tree, enum amounts amounts,
				 const shown_list *shown, struct table *table)
{
	AUTO_FREE size_t *next_child = must_calloc(tree->nodes.count, sizeof(*next_child));
	for (size_t i = shown->count; i-- > 0;)
		next_child[shown->items[i].parent] = i;
	uint32_t node = 0;
	for (size_t depth = 0;;) {
		size_t next = next_child[node]++;
		if (next < shown->count && shown->items[next].parent == node) {
			node = shown->items[next].node;
			add_row(tree, amounts, node, depth++, table);
		} else if (depth--) {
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
	call_tree_init(&tree, selection, from_leaves);
	enum amounts amounts = from_leaves ? AMOUNTS_SELF : AMOUNTS_BOTH;
	table->shape = TABLE_TREE;
	table_add_column(table,
			 (struct column){"depth", "Depth", COLUMN_NUMBER, .is_hidden = true});
	groups_add_columns(&tree.groups, table);
	tally_add_columns(&tree.tally, amounts, from_leaves ? AMOUNTS_SELF : AMOUNTS_TOTAL, table);
	size_t sort = table->lead;
	if (selection->query->sort)
		TRY(table_sort_column(table, selection->query->sort, &sort));

	AUTO_VECTOR shown_list shown = {0};
	choose_nodes(&tree, from_leaves, &shown);
	vector_each(node, &shown) {
		add_row(&tree, amounts, node->node, 0, table);
		node->sort_key = table_row(table, 0)[sort];
		table->cells.count = 0;
	}
	if (shown.count)
		qsort_r(shown.items, shown.count, sizeof(*shown.items), by_parent_and_key,
			&table->columns.items[sort].type);
	add_rows_in_preorder(&tree, amounts, &shown, table);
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
