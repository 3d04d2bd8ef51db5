#include "query/groups.h"

#include "base/cursor.h"

void groups_init(struct groups *groups, const struct selection *selection, bool needs_code)
{
	*groups = (struct groups){selection};
	groups->recent = must_calloc(selection->profile->places.count, sizeof(*groups->recent));
	bool has_code_key = false;
	vector_each(key, &selection->query->group_by) {
		vector_push(&groups->query.group_by, *key);
		has_code_key |= key_is_of_code(*key);
		groups->has_context_key |= !key_is_of_code(*key);
	}
	if (!has_code_key && (needs_code || !groups->has_context_key))
		vector_push(&groups->query.group_by, KEY_function);
}

void groups_deinit(struct groups *groups)
{
	query_deinit(&groups->query);
	interner_deinit(&groups->values);
	map_deinit(&groups->group_by_pair);
	free(groups->recent);
}

uint32_t groups_look_up(struct groups *groups, const struct bucket *bucket, uint32_t place)
{
	uint64_t pair = pack_pair(groups->has_context_key ? bucket->context : 0, place);
	uint32_t group = map_get(&groups->group_by_pair, pair);
	if (group)
		return group;
	const struct selection *selection = groups->selection;
	uint64_t values[KEY_COUNT];
	size_t count = 0;
	vector_each(key, &groups->query.group_by)
		values[count++] = key_value(selection->profile, *key, place,
					    &selection->contexts.items[bucket->context]);
	group = interner_add(&groups->values, bytes_of(values, count * sizeof(*values)), NULL);
	map_put(&groups->group_by_pair, pair, group);
	return group;
}

bool groups_show_place(const struct groups *groups, uint32_t place)
{
	return !place || profile_function_at(groups->selection->profile, place)->module ||
	       query_groups_by(&groups->query, KEY_function);
}

void groups_add_columns(const struct groups *groups, struct table *table)
{
	vector_each(key, &groups->query.group_by)
		key_add_columns(&groups->query, *key, table);
	if (groups->selection->query->identifies_rows)
		table_add_column(table,
				 (struct column){"id", "Id", COLUMN_NUMBER, .is_hidden = true});
}

void groups_add_cells(const struct groups *groups, uint32_t group, struct table *table)
{
	struct cursor values = cursor_over(interner_key(&groups->values, group));
	uint64_t value = 0;
	vector_each(key, &groups->query.group_by)
		key_add_cells(groups->selection->profile, &groups->query, *key,
			      value = take_u64(&values), table);
	if (groups->selection->query->identifies_rows)
		table_add_number(table, value);
}

bool groups_match_search(const struct groups *groups, uint32_t group)
{
	AUTO(table) struct table cells = {0};
	groups_add_columns(groups, &cells);
	groups_add_cells(groups, group, &cells);
	return cells.columns.count && cells.cells.count &&
	       column_is_text(cells.columns.items[0].type) &&
	       strcasestr(cells.cells.items[0].text, groups->selection->query->search);
}
