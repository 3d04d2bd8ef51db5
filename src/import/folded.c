/* Lines of frames between semicolons, from the root on, and then a number. */
#include <math.h>

#include "base/text.h"
#include "import/formats.h"

enum {
	LONGEST_LINE = 8 << 20
};

/* So that no sum can overflow. */
#define GREATEST_TOTAL 9e18

struct reader {
	struct transcript *transcript;
	series_id series;
	double scale, total;
	struct buffer line;
	size_t line_number, good_lines, bad_lines, first_bad_line;
	bool has_rounded;
};

static void reader_deinit(struct reader *reader)
{
	buffer_deinit(&reader->line);
}

/* FlameGraph's tools end a name in _[k] for the kernel, _[j] for JIT code, or _[i] if inlined. */
static frame_id frame_named(struct reader *reader, char *name, bool is_root)
{
	struct code_object function = {.kind = OBJECT_UNKNOWN, .function = name};
	size_t length = strlen(name);
	if (is_root && text_starts_with(name, TRUNCATION_PREFIX))
		function.kind = OBJECT_TRUNCATION;
	if (length > 4 && text_starts_with(name + length - 4, "_[") && name[length - 1] == ']' &&
	    strchr("kjiw01", name[length - 2])) {
		function.path = name[length - 2] == 'k' ? "[kernel]" : NULL;
		function.flags = function.path ? OBJECT_IS_SYSTEM : 0;
		name[length - 4] = '\0';
	}
	function.function = length ? name : "[unknown]";
	return stacks_intern_frame(&reader->transcript->unwinder.stacks,
				   transcript_add_function(reader->transcript, function),
				   (struct image_addr){0});
}

static char *cut_blanks(char *start, char *end)
{
	while (end > start && strchr(" \t", end[-1]))
		end--;
	*end = '\0';
	return end;
}

/* Cuts it off the line. NAN if there is none. */
static double take_amount(char *line)
{
	char *end = line + strlen(line), *number = end, *rest;
	while (number > line && strchr("0123456789.", number[-1]))
		number--;
	double amount = strtod(number, &rest);
	bool is_apart = number > line && strchr(" \t", number[-1]);
	return number < end && rest == end && is_apart && cut_blanks(line, number) > line ? amount
											  : NAN;
}

static struct error *read_line(struct reader *reader, struct bytes bytes)
{
	struct transcript *transcript = reader->transcript;
	if (bytes.size > LONGEST_LINE)
		return error_remedy(error_new("line %zu of %s is longer than 8 MB",
					      reader->line_number, transcript->input->name),
				    "folded stacks have a line for each stack");
	reader->line.count = 0;
	put_bytes(&reader->line, bytes);
	char *line = (char *)buffer_text(&reader->line);
	cut_blanks(line, line + bytes.size);
	line += strspn(line, " \t");
	if (!*line || text_starts_with(line, "# "))
		return NULL;
	double amount = take_amount(line) * reader->scale;
	if (!(reader->total + amount < GREATEST_TOTAL)) {
		reader->first_bad_line = reader->first_bad_line ?: reader->line_number;
		reader->bad_lines++;
		return NULL;
	}
	reader->good_lines++;
	reader->total += amount;
	reader->has_rounded |= fabs(amount - round(amount)) > 0.001;
	struct event event = {TIMELESS_INSTANT, .value = (uint64_t)round(amount),
			      .series = reader->series};
	while (line && event.value) {
		frame_id frame = frame_named(reader, strsep(&line, ";"), !event.stack);
		event.stack = stacks_intern_call(&transcript->unwinder.stacks,
						 (struct stack){event.stack, frame});
		TRY(transcript_go_on(transcript));
	}
	if (event.value)
		journal_write_event(&transcript->journal, event);
	return NULL;
}

static series_id declare_series(struct transcript *transcript)
{
	switch (transcript->request->unit) {
	case FOLDED_SAMPLES:
		return transcript_add_series(transcript, "Samples", "samples", 0);
	case FOLDED_BYTES:
		return transcript_add_series(transcript, "Bytes", UNIT_BYTES, 0);
	case FOLDED_EVENTS:
		return transcript_add_series(transcript, "Events", UNIT_EVENTS, 0);
	default:
		return journal_declare(&transcript->journal, JOURNAL_CPU_TIME);
	}
}

static struct error *read_lines(struct reader *reader, struct bytes text)
{
	for (struct bytes line; input_next_line(reader->transcript->input, &text, &line);) {
		reader->line_number++;
		TRY(read_line(reader, line));
	}
	return NULL;
}

struct error *import_folded(struct transcript *transcript)
{
	AUTO(reader)
	struct reader reader = {transcript, declare_series(transcript),
				transcript->request->unit == FOLDED_MICROSECONDS ? 1000 : 1};
	transcript_declare_sums(transcript, "folded stacks");
	TRY(read_lines(&reader, transcript->input->bytes));
	const char *name = transcript->input->name;
	if (reader.good_lines < reader.bad_lines || !reader.good_lines)
		return error_remedy(
			reader.bad_lines
				? error_new("%s is text, but not folded stacks: line %zu is the "
					    "first of %zu that end in no count",
					    name, reader.first_bad_line, reader.bad_lines)
				: error_new("%s has no stacks", name),
			"a line reads 'main;parse;read 12'; in place of what 'perf script' "
			"prints, import the perf.data");
	if (reader.bad_lines)
		transcript_note(
			transcript,
			"Lines that were left out, as they are no stack and count: %s, from "
			"line %zu on.",
			text_of_count(&transcript->arena, reader.bad_lines), reader.first_bad_line);
	if (reader.has_rounded)
		transcript_note(transcript, "Counts with fractions were rounded.");
	return transcript_finish(transcript, TIMELESS_INSTANT, TIMELESS_INSTANT);
}
