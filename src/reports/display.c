#include "reports/display.h"

#include <math.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/text.h"
#include "model/records.h"
#include "query/function_set.h"
#include "query/table.h"

enum {
	FILE_WIDTH = 160,
	NARROWEST = 40,
	WIDEST_PROSE = 100,
	TAB_WIDTH = 4
};

struct display display_for(FILE *out)
{
	bool is_terminal = isatty(fileno(out));
	struct winsize size = {0};
	if (is_terminal)
		ioctl(fileno(out), TIOCGWINSZ, &size);
	size_t width = (uint16_t)strtoul(getenv("COLUMNS") ?: "", NULL, 10) ?: size.ws_col;
	return (struct display){
		.out = out,
		.width = width ? MAX(width, (size_t)NARROWEST) : FILE_WIDTH,
		.wraps = width > 0,
		.has_colour = is_terminal && !*(getenv("NO_COLOR") ?: "") &&
			      !text_equal(getenv("TERM") ?: "", "dumb"),
	};
}

void display_put(const struct display *display, struct buffer *line, enum tone tone,
		 const char *text)
{
	static const int codes[] = {[TONE_BOLD] = 1,
				    [TONE_DIM] = 2,
				    [TONE_HOT] = 31,
				    [TONE_WARM] = 33,
				    [TONE_COOL] = 36};
	if (display->has_colour && tone != TONE_PLAIN && *text)
		put_format(line, "\033[%dm%s\033[0m", codes[tone], text);
	else
		put_text(line, text);
}

void put_line_end(struct buffer *text)
{
	while (text->count && text->items[text->count - 1] == ' ')
		text->count--;
	put_u8(text, '\n');
}

void display_end_line(const struct display *display, struct buffer *line)
{
	put_line_end(line);
	fwrite(line->items, 1, line->count, display->out);
	line->count = 0;
}

static void write_wrapped(const struct display *display, enum tone tone, const char *lead,
			  const char *text, size_t width)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer line = {0}, words = {0};
	size_t indent = text_width(lead), column = indent;
	display_put(display, &line, TONE_BOLD, lead);
	char *rest = arena_strdup(&arena, text_printable(&arena, text));
	for (const char *word; (word = strsep(&rest, " "));) {
		if (column > indent && column + text_width(word) > width) {
			words.count--;
			display_put(display, &line, tone, buffer_text(&words));
			display_end_line(display, &line);
			put_spaces(&line, indent);
			column = indent;
			words.count = 0;
		}
		put_format(&words, "%s ", word);
		column += text_width(word) + 1;
	}
	words.count--;
	display_put(display, &line, tone, buffer_text(&words));
	display_end_line(display, &line);
}

void display_paragraph(const struct display *display, enum tone tone, const char *lead,
		       const char *text)
{
	write_wrapped(display, tone, lead, text,
		      display->wraps ? MIN(display->width, (size_t)WIDEST_PROSE) : SIZE_MAX);
}

void display_line(const struct display *display, enum tone tone, const char *lead, const char *text)
{
	write_wrapped(display, tone, lead, text, SIZE_MAX);
}

struct character {
	wchar_t code;
	size_t size, width;
};

/* `text` is valid UTF-8, and not at its end. */
static inline struct character character_at(const char *text)
{
	struct character character = {(unsigned char)*text, 1, 1};
	if (character.code >= 0x80) {
		ssize_t size =
			(ssize_t)mbrtowc(&character.code, text, strnlen(text, 4), &(mbstate_t){0});
		character.size = MAX(size, 1);
		character.width = wcwidth(character.code) < 0 ? 1 : wcwidth(character.code);
	}
	return character;
}

/* Control codes, and the marks that reverse the direction of what follows them. */
static bool commands_terminal(wchar_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

const char *text_printable(struct arena *arena, const char *text)
{
	const char *rest = text;
	while (*rest >= ' ' && *rest <= '~')
		rest++;
	if (!*rest)
		return text;
	AUTO(buffer) struct buffer printable = {0};
	size_t column = 0;
	for (rest = text_made_valid(arena, text); *rest;) {
		struct character character = character_at(rest);
		if (*rest == '\t') {
			character.width = TAB_WIDTH - column % TAB_WIDTH;
			put_spaces(&printable, character.width);
		} else if (commands_terminal(character.code)) {
			character.width = 1;
			put_text(&printable, "\ufffd");
		} else {
			put_bytes(&printable, bytes_of(rest, character.size));
		}
		column += character.width;
		rest += character.size;
	}
	return arena_strdup(arena, buffer_text(&printable));
}

size_t text_width(const char *text)
{
	size_t width = 0;
	while ((signed char)text[width] > 0)
		width++;
	text += width;
	for (struct character character; *text; text += character.size) {
		character = character_at(text);
		width += character.width;
	}
	return width;
}

const char *text_cut(struct arena *arena, const char *text, size_t head, size_t tail)
{
	size_t whole = text_width(text), column = 0;
	if (whole <= head + 1 + tail)
		return text;
	const char *head_end = text, *tail_start = text;
	while (whole - column > tail) {
		struct character character = character_at(tail_start);
		column += character.width;
		tail_start += character.size;
		head_end = column <= head ? tail_start : head_end;
	}
	return arena_format(arena, "%.*s…%s", (int)(head_end - text), text, tail_start);
}

const char *function_name_fitted(struct arena *arena, const char *name, size_t width)
{
	enum {
		DEEPEST_KEPT = 2
	};
	const char *fitted = name;
	for (int levels = DEEPEST_KEPT; levels >= 0 && text_width(fitted) > width; levels--) {
		AUTO(buffer) struct buffer shorter = {0};
		put_name_without_arguments(&shorter, name, levels, "<…>");
		fitted = arena_strdup(arena, buffer_text(&shorter));
	}
	/* The end of a qualified name tells the most. */
	size_t room = MAX(width, (size_t)1) - 1;
	return text_cut(arena, fitted, room / 3, room - room / 3);
}

const char *count_text(struct arena *arena, uint64_t count, const char *unit)
{
	enum {
		LONGEST_WHOLE = 999999
	};
	if (text_equal(unit ?: "", UNIT_BYTES))
		return text_of_size(arena, (double)count, "B");
	return count > LONGEST_WHOLE && text_equal(unit ?: "", UNIT_EVENTS)
		       ? text_of_size(arena, (double)count, "")
		       : text_of_count(arena, count);
}

const char *real_text(struct arena *arena, double real, const char *unit)
{
	if (!isfinite(real))
		return "";
	if (text_equal(unit, UNIT_PERCENT))
		return text_of_percent(arena, real);
	if (text_equal(unit, UNIT_SECONDS))
		return real > 0 && real < 0.0005 ? text_of_duration(arena, real * 1e9)
						 : arena_format(arena, "%.3f s", real);
	if (!*unit)
		return arena_format(arena, "%.2f", real);
	bool is_bytes = text_starts_with(unit, UNIT_BYTES);
	return arena_format(arena, "%s%s", text_of_size(arena, real, is_bytes ? "B" : ""),
			    strchr(unit, '/') ?: "");
}

const char *signed_text(struct arena *arena, double real, const char *unit)
{
	return arena_format(arena, "%s%s",
			    real > 0   ? "+"
			    : real < 0 ? "-"
				       : "",
			    real_text(arena, fabs(real), unit));
}
