/* The recipe of each thread that has one. A tracer reads these on a thread of its own. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "model/recipe.h"

/* A zeroed book is empty. */
struct recipe_book {
	pthread_mutex_t lock;
	struct map by_tid;
};

/* NULL takes it away. */
void recipe_book_set(struct recipe_book *book, uint32_t tid, const struct recipe *recipe);
void recipe_book_follow(struct recipe_book *book, uint32_t tid, struct readings *readings);
void recipe_book_deinit(struct recipe_book *book);
