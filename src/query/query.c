#include "query/query.h"

#include "base/clock.h"
#include "base/text.h"

static const struct {
	const char *name, *title;
} keys[] = {
#define X(key, title) {#key, title},
	QUERY_KEYS(X)
#undef X
};

void query_deinit(struct query *query)
{
	vector_free(&query->group_by);
	vector_free(&query->filters);
	vector_free(&query->pins);
	vector_free(&query->trail);
}

const char *key_name(enum query_key key)
{
	return keys[key].name;
}

const char *key_title(enum query_key key)
{
	return keys[key].title;
}

bool key_is_typed_as(const char *key, const char *typed)
{
	for (; *key; key++, typed++)
		if (*key != *typed && !(*key == '_' && *typed == '-'))
			return false;
	return !*typed;
}

static struct error *parse_key(const char *text, size_t length, enum query_key *key)
{
	AUTO_FREE char *typed = must_format("%.*s", (int)length, text);
	AUTO(buffer) struct buffer known = {0};
	for (*key = 0; *key < KEY_COUNT; ++*key) {
		if (key_is_typed_as(key_name(*key), typed))
			return NULL;
		put_format(&known, "%s%s", *key ? ", " : "", key_name(*key));
	}
	return error_remedy(error_usage("unknown key '%s'", typed), "the keys are %s",
			    buffer_text(&known));
}

struct error *query_add_group_by(struct query *query, const char *list)
{
	do {
		list += strspn(list, " ");
		size_t length = strcspn(list, ",");
		enum query_key key;
		TRY(parse_key(list, length, &key));
		if (!query_groups_by(query, key))
			vector_push(&query->group_by, key);
		list += length;
	} while (*list++);
	return NULL;
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

struct error *query_add_filter(struct query *query, const char *text)
{
	const char *equals = strchr(text, '=');
	if (!equals || equals == text || !equals[1])
		return error_remedy(error_usage("'%s' is not a filter", text),
				    "write KEY=VALUE or KEY!=VALUE, as in module=libc.so.6");
	struct filter filter = {.is_negated = equals[-1] == '!', .value = equals + 1};
	TRY(parse_key(text, equals - text - filter.is_negated, &filter.key));
	const char *colon = strrchr(filter.value, ':');
	if (filter.key == KEY_source_line && !is_digits(colon ? colon + 1 : filter.value))
		return error_remedy(error_usage("'%s' is not a line", filter.value),
				    "write a number or FILE:NUMBER, as in source_line=main.c:42");
	if ((filter.key == KEY_cpu || filter.key == KEY_rank) && !is_digits(filter.value))
		return error_remedy(error_usage("'%s' is not a number", filter.value),
				    "write it as in %s=0", key_name(filter.key));
	if (key_is_address(filter.key) &&
	    filter.value[strspn(filter.value, "x0123456789abcdefABCDEF")])
		return error_remedy(error_usage("'%s' is not an address", filter.value),
				    "write it as in %s=0x7f3c40", key_name(filter.key));
	vector_push(&query->filters, filter);
	return NULL;
}

/* An empty text is 0. */
static bool parse_instant(const char *text, const char *end, uint64_t *instant)
{
	char *stop = (char *)text;
	double seconds = text < end ? strtod(text, &stop) : 0;
	bool is_valid = stop == end && seconds >= 0 && seconds < 1e9;
	*instant = is_valid ? (uint64_t)(seconds * NS_PER_SECOND + 0.5) : 0;
	return is_valid;
}

struct error *query_set_time_filter(struct query *query, const char *range)
{
	const char *colon = strchr(range, ':');
	if (colon && parse_instant(range, colon, &query->begin) &&
	    parse_instant(colon + 1, range + strlen(range), &query->end) &&
	    (!colon[1] || query->end > query->begin))
		return NULL;
	return error_remedy(error_usage("'%s' is not a range of time", range),
			    "write BEGIN:END in seconds from the start, as in 1.5:4, with END "
			    "after BEGIN; either may be left out");
}

struct error *query_set_slowest(struct query *query, const char *amount)
{
	char *rest;
	double number = strtod(amount, &rest);
	bool is_percent = text_equal(rest, "%") && number <= 100;
	if (!(number > 0 && (is_percent || (is_digits(amount) && number < 1e15))))
		return error_remedy(error_usage("'%s' is no number of instances", amount),
				    "write it as in --slowest 10 or --slowest 1%%");
	query->slowest_count = is_percent ? 0 : (size_t)number;
	query->slowest_percent = is_percent ? number : 0;
	return NULL;
}

struct error *query_add_pin(struct query *query, const char *text)
{
	size_t length = strcspn(text, "=");
	if (!text[length] || !is_digits(text + length + 1))
		return error_remedy(error_usage("'%s' names no row", text), "write KEY=ID");
	struct pin *pin = vector_push(&query->pins,
				      (struct pin){.value = strtoull(text + length + 1, NULL, 10)});
	return parse_key(text, length, &pin->key);
}

struct error *query_set_trail(struct query *query, const char *functions)
{
	if (functions[strspn(functions, "0123456789,")])
		return error_remedy(error_usage("'%s' names no node", functions),
				    "write ID,ID,...");
	query->trail.count = 0;
	for (char *rest = (char *)functions; *rest; rest += *rest == ',')
		vector_push(&query->trail, strtoul(rest, &rest, 10));
	return NULL;
}

static bool query_pins(const struct query *query, enum query_key key)
{
	vector_each(pin, &query->pins)
		if (pin->key == key)
			return true;
	return false;
}

bool query_groups_by(const struct query *query, enum query_key key)
{
	vector_each(grouped, &query->group_by)
		if (*grouped == key)
			return true;
	return false;
}

bool query_uses(const struct query *query, enum query_key key)
{
	vector_each(filter, &query->filters)
		if (filter->key == key)
			return true;
	return query_groups_by(query, key) || query_pins(query, key);
}

bool query_asks_for(const struct query *query, enum query_key key)
{
	vector_each(filter, &query->filters)
		if (filter->key == key && !filter->is_negated)
			return true;
	return false;
}

bool query_is_filtered(const struct query *query)
{
	return query->filters.count || query->begin || query->end || query->focus;
}

bool query_is_of_contexts(const struct query *query)
{
	for (enum query_key key = 0; key_is_of_code(key); key++)
		if (query_uses(query, key))
			return false;
	return query->group_by.count && !query->focus;
}
