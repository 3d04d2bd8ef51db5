#include "query/function_set.h"

#include "base/text.h"

enum {
	MOST_SUGGESTIONS = 5
};

/* `operator<<` and `operator->` open and close nothing. */
static size_t operator_length(const char *name)
{
	static const char word[] = "operator";
	return text_starts_with(name, word) ? strlen(word) + strspn(name + strlen(word), "<>=-")
					    : 0;
}

void put_name_without_arguments(struct buffer *out, const char *name, int levels,
				const char *filler)
{
	int depth = 0;
	for (const char *rest = name; *rest;) {
		size_t length = operator_length(rest) ?: text_starts_with(rest, "->") ? 2 : 1;
		/* Rust writes `<Type as Trait>::method`, where the brackets hold the name itself,
		 * as they do in Java's `Type.<init>`.
		 */
		bool opens = *rest == '<' && (depth || (rest > name && !strchr(":.", rest[-1])));
		depth += opens;
		if (depth <= levels)
			put_bytes(out, bytes_of(rest, length));
		else if (opens && depth == levels + 1)
			put_text(out, filler);
		depth -= *rest == '>' && depth;
		rest += length;
	}
}

static bool is_exact(const struct profile_function *function, const char *typed)
{
	return text_equal(function->name, typed) ||
	       (function->symbol && text_equal(function->symbol, typed));
}

static bool ends_with_name(const char *name, const char *typed)
{
	if (!text_ends_with(name, typed))
		return false;
	const char *tail = name + strlen(name) - strlen(typed);
	return tail == name || strchr(":.$", tail[-1]);
}

static bool is_abbreviation(const struct profile_function *function, const char *typed)
{
	AUTO(buffer) struct buffer bare = {0};
	put_name_without_arguments(&bare, function->name, 0, "");
	return ends_with_name(function->name, typed) || ends_with_name(buffer_text(&bare), typed);
}

static bool is_similar(const struct profile_function *function, const char *typed)
{
	enum {
		TELLING_PREFIX = 4
	};
	return strcasestr(function->name, typed) ||
	       strncasecmp(function->name, typed,
			   MAX(strlen(typed) * 2 / 3, (size_t)TELLING_PREFIX)) == 0;
}

/* Returns how many different names match, and lists the first few. */
static size_t mark_matches(const struct profile *profile, const char *typed,
			   bool (*matches)(const struct profile_function *, const char *),
			   bool *has, struct buffer *list)
{
	AUTO(interner) struct interner names = {0};
	list->count = 0;
	for (size_t id = 1; id < profile->functions.count; id++) {
		const struct profile_function *function = &profile->functions.items[id];
		bool is_new = false;
		has[id] = matches(function, typed);
		if (has[id])
			interner_add(&names, bytes_of_text(function->name), &is_new);
		if (is_new && names.keys.count <= MOST_SUGGESTIONS)
			put_format(list, "%s%s", list->count ? "; " : "", function->name);
	}
	return names.keys.count;
}

struct error *function_set_named(const struct profile *profile, const char *typed,
				 struct arena *arena, struct function_set *set)
{
	bool *has = ARENA_NEW(arena, bool, profile->functions.count);
	AUTO(buffer) struct buffer list = {0};
	size_t names = mark_matches(profile, typed, is_exact, has, &list)
			       ?: mark_matches(profile, typed, is_abbreviation, has, &list);
	if (names == 1) {
		*set = (struct function_set){arena_strdup(arena, buffer_text(&list)), has};
		return NULL;
	}
	if (names)
		return error_remedy(error_new("'%s' could be any of %zu functions", typed, names),
				    "name one in full, such as: %s", buffer_text(&list));
	struct error *error = error_new("no function named '%s' was sampled", typed);
	if (mark_matches(profile, typed, is_similar, has, &list))
		return error_remedy(error, "similar names: %s", buffer_text(&list));
	return error_remedy(error, "'attune report hotspots --limit 0' lists the functions");
}

struct function_set function_set_of_one(const struct profile *profile, uint32_t function,
					struct arena *arena)
{
	bool *has = ARENA_NEW(arena, bool, profile->functions.count);
	has[function] = true;
	return (struct function_set){profile->functions.items[function].name, has};
}
