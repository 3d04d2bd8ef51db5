#include "query/groups.h"

void groups_init(struct groups *groups, const struct selection *selection, bool needs_code)
{
	*groups = (struct groups){selection};
	groups->of_places.by_index =
		must_calloc(selection->profile->places.count, sizeof(uint32_t));
	groups->of_contexts.by_index = must_calloc(selection->contexts.count, sizeof(uint32_t));
	bool has_code_key = false;
	vector_each(key, &selection->query->group_by) {
		vector_push(&groups->query.group_by, *key);
		has_code_key |= key_is_of_code(*key);
		groups->has_context_key |= !key_is_of_code(*key);
	}
	if (!has_code_key && (needs_code || !groups->has_context_key))
		vector_push(&groups->query.group_by, KEY_function);
}

static void classes_deinit(struct classes *classes)
{
	interner_deinit(&classes->values);
	free(classes->by_index);
}

void groups_number_anew(struct groups *groups)
{
	groups->members.count = 0;
	while (groups->forgotten_classes < groups->by_classes.count)
		map_deinit(&groups->by_classes.items[groups->forgotten_classes++]);
}

void groups_deinit(struct groups *groups)
{
	query_deinit(&groups->query);
	vector_free(&groups->members);
	classes_deinit(&groups->of_places);
	classes_deinit(&groups->of_contexts);
	vector_each(map, &groups->by_classes)
		map_deinit(map);
	vector_free(&groups->by_classes);
	vector_free(&groups->recent);
}

static uint64_t value_of(const struct groups *groups, struct group_member member,
			 enum query_key key)
{
	return key_value(groups->selection->profile, key, member.place,
			 &groups->selection->contexts.items[member.context]);
}

uint64_t groups_value(const struct groups *groups, uint32_t group, enum query_key key)
{
	return value_of(groups, groups->members.items[group - 1], key);
}

static uint32_t class_of(struct groups *groups, struct group_member member, bool by_code)
{
	struct classes *classes = by_code ? &groups->of_places : &groups->of_contexts;
	uint32_t *class = &classes->by_index[by_code ? member.place : member.context];
	if (*class)
		return *class;
	uint64_t values[KEY_COUNT];
	size_t count = 0;
	vector_each(key, &groups->query.group_by)
		if (key_is_of_code(*key) == by_code)
			values[count++] = value_of(groups, member, *key);
	*class = interner_add(&classes->values, bytes_of(values, count * sizeof(*values)), NULL);
	if (by_code)
		vector_extend_to(&groups->recent, *class);
	return *class;
}

uint32_t groups_classify_context(struct groups *groups, uint32_t context)
{
	return class_of(groups, (struct group_member){.context = context}, false);
}

uint32_t groups_look_up(struct groups *groups, const struct bucket *bucket, uint32_t place)
{
	struct group_member member = {place, bucket->context};
	uint32_t of_place = class_of(groups, member, true),
		 of_context = class_of(groups, member, false);
	struct recent_group *recent = &groups->recent.items[of_place - 1];
	if (recent->context_class == of_context)
		return recent->group;
	vector_extend_to(&groups->by_classes, of_context);
	struct map *by_place = &groups->by_classes.items[of_context - 1];
	uint32_t group = map_get(by_place, of_place);
	if (!group) {
		vector_push(&groups->members, member);
		group = groups->members.count;
		if (!groups->has_contexts_in_turn)
			map_put(by_place, of_place, group);
	}
	*recent = (struct recent_group){of_context, group};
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
	uint64_t value = 0;
	vector_each(key, &groups->query.group_by)
		key_add_cells(groups->selection->profile, &groups->query, *key,
			      value = groups_value(groups, group, *key), table);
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
