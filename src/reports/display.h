/* Text for people: widths, colour, and making others' text safe for a terminal. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/buffer.h"

struct display {
	FILE *out;
	size_t width; /* tables are fitted to it */
	bool wraps;   /* so is prose */
	bool has_colour;
};

enum tone {
	TONE_PLAIN,
	TONE_BOLD,
	TONE_DIM,
	TONE_HOT,
	TONE_WARM,
	TONE_COOL
};

/* Asks the terminal, if `out` is one, and honours COLUMNS, NO_COLOR and TERM=dumb. */
struct display display_for(FILE *out);

/* `text` must be printable. */
void display_put(const struct display *display, struct buffer *line, enum tone tone,
		 const char *text);
/* Writes the line without its trailing spaces, and empties it. */
void display_end_line(const struct display *display, struct buffer *line);
/* `lead` starts the first line, and as many spaces the others. `text` may be anyone's. */
void display_paragraph(const struct display *display, enum tone tone, const char *lead,
		       const char *text);
/* The same on one line, however long. */
void display_line(const struct display *display, enum tone tone, const char *lead,
		  const char *text);

/* Expands tabs, and replaces what would command a terminal or is not UTF-8. */
const char *text_printable(struct arena *arena, const char *text);
/* The rest take printable text. */
size_t text_width(const char *text);
/* Keeps at most `head` and `tail` columns, with an ellipsis between, unless all fits in as much. */
const char *text_cut(struct arena *arena, const char *text, size_t head, size_t tail);
/* Gives up template arguments first, the innermost first. */
const char *function_name_fitted(struct arena *arena, const char *name, size_t width);
/* Events and bytes are rounded to three digits. */
const char *count_text(struct arena *arena, uint64_t count, const char *unit);
/* Empty for NAN. A unit is shown only if it is of time, bytes or percent. */
const char *real_text(struct arena *arena, double real, const char *unit);
const char *signed_text(struct arena *arena, double real, const char *unit);
/* In place of the spaces at its end. */
void put_line_end(struct buffer *text);

/* There are mostly so few that a call to memset would take most of the time. */
static inline void put_spaces(struct buffer *line, size_t count)
{
	enum {
		STRIDE = 16
	};
	vector_reserve(line, line->count + count + STRIDE);
	for (size_t done = 0; done < count; done += STRIDE)
		memset(line->items + line->count + done, ' ', STRIDE);
	line->count += count;
}
