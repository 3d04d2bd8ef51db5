/* What a display shows for cells. They come again and again, so each is formatted once. */
#pragma once

#include "base/map.h"
#include "query/table.h"

/* Its text is printable, and padded for put_piece(). */
struct shown_text {
	uint32_t size, width;
	char text[];
};

const struct shown_text *shown_text_of(struct arena *arena, const char *printable);

/* For one thread. Whoever makes it sets the first three. */
struct cell_texts {
	const struct table *table;
	bool hides_zeros;
	int decimals;	   /* of times */
	struct map *known; /* for each column, by the bits of a cell */
	struct table row;
	struct arena arena;
};

void cell_texts_deinit(struct cell_texts *texts);
const struct shown_text *cell_texts_learn(struct cell_texts *texts, size_t column, union cell cell);

static inline const struct shown_text *cell_text(struct cell_texts *texts, size_t column,
						 union cell cell)
{
	return (texts->known ? map_get_pointer(&texts->known[column], cell.number) : NULL)
		       ?: cell_texts_learn(texts, column, cell);
}
