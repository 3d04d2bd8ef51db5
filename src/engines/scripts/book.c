#include "engines/scripts/book.h"

#include "base/memory.h"

#define TAKEN UINT64_C(1)

/* Some are never asked for, as when their sample was lost. */
enum {
	MOST_WAITING_BYTES = 64 << 20
};

static size_t size_of(const struct code_description *description)
{
	return offsetof(struct code_description, line_bytes) + description->lines.copied;
}

static void empty(struct map *map)
{
	map_each(entry, map)
		if (entry->value != TAKEN)
			free(entry->pointer);
	map_deinit(map);
}

void script_book_set(struct script_book *book, uint32_t pid, const struct script_recipe *recipe)
{
	pthread_mutex_lock(&book->lock);
	free(map_get_pointer(&book->recipe_by_pid, pid));
	map_remove(&book->recipe_by_pid, pid);
	if (recipe)
		map_put_pointer(&book->recipe_by_pid, pid, must_copy(recipe, sizeof(*recipe)));
	if (!book->recipe_by_pid.count) {
		empty(&book->description_by_identity);
		book->waiting_bytes = 0;
	}
	pthread_mutex_unlock(&book->lock);
}

bool script_book_get(struct script_book *book, uint32_t pid, struct script_recipe *recipe)
{
	pthread_mutex_lock(&book->lock);
	const struct script_recipe *found = map_get_pointer(&book->recipe_by_pid, pid);
	if (found)
		*recipe = *found;
	pthread_mutex_unlock(&book->lock);
	return found;
}

bool script_book_has_described(struct script_book *book, uint64_t identity)
{
	pthread_mutex_lock(&book->lock);
	bool has = map_get(&book->description_by_identity, identity);
	pthread_mutex_unlock(&book->lock);
	return has;
}

void script_book_add(struct script_book *book, const struct code_description *description)
{
	pthread_mutex_lock(&book->lock);
	if (!map_get(&book->description_by_identity, description->identity) &&
	    book->waiting_bytes < MOST_WAITING_BYTES) {
		book->waiting_bytes += size_of(description);
		map_put_pointer(&book->description_by_identity, description->identity,
				must_copy(description, size_of(description)));
	}
	pthread_mutex_unlock(&book->lock);
}

struct code_description *script_book_take(struct script_book *book, uint64_t identity)
{
	pthread_mutex_lock(&book->lock);
	struct code_description *description =
		map_get(&book->description_by_identity, identity) == TAKEN
			? NULL
			: map_get_pointer(&book->description_by_identity, identity);
	if (description) {
		book->waiting_bytes -= size_of(description);
		map_put(&book->description_by_identity, identity, TAKEN);
	}
	pthread_mutex_unlock(&book->lock);
	return description;
}

void script_book_deinit(struct script_book *book)
{
	empty(&book->recipe_by_pid);
	empty(&book->description_by_identity);
}
