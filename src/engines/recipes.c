#include "engines/recipes.h"

#include "base/memory.h"
#include "engines/memory.h"

void recipe_book_set(struct recipe_book *book, uint32_t tid, const struct recipe *recipe)
{
	pthread_mutex_lock(&book->lock);
	free(map_get_pointer(&book->by_tid, tid));
	map_remove(&book->by_tid, tid);
	if (recipe)
		map_put_pointer(&book->by_tid, tid, must_copy(recipe, sizeof(*recipe)));
	pthread_mutex_unlock(&book->lock);
}

static uint64_t read_number(void *tid, uint64_t address, uint32_t size)
{
	uint64_t number = 0;
	return memory_read(*(uint32_t *)tid, address, &number, size) == size ? number : 0;
}

void recipe_book_follow(struct recipe_book *book, uint32_t tid, struct readings *readings)
{
	pthread_mutex_lock(&book->lock);
	recipe_follow(map_get_pointer(&book->by_tid, tid) ?: &(struct recipe){0}, read_number, &tid,
		      readings);
	pthread_mutex_unlock(&book->lock);
}

void recipe_book_deinit(struct recipe_book *book)
{
	map_each(recipe, &book->by_tid)
		free(recipe->pointer);
	map_deinit(&book->by_tid);
}
