#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "reports/text.h"

static uint64_t number_of(const struct summary *summary, const char *key)
{
	const union cell *figure = summary_figure(summary, key);
	return figure ? figure->number : 0;
}

static const char *text_of(const struct summary *summary, const char *key)
{
	const union cell *figure = summary_figure(summary, key);
	return figure ? figure->text : "";
}

static const char *counted(struct arena *arena, uint64_t count, const char *one, const char *many)
{
	return arena_format(arena, "%s %s", text_of_count(arena, count), count == 1 ? one : many);
}

static const char *describe_end(const struct summary *summary, struct arena *arena)
{
	const char *reason = text_of(summary, "end_reason");
	if (number_of(summary, "exit_status"))
		return arena_format(arena, ", exit status %" PRIu64,
				    number_of(summary, "exit_status"));
	if (text_equal(reason, END_REASON_DURATION))
		return ", ended by --duration";
	return text_equal(reason, END_REASON_STOPPED) ? ", stopped" : "";
}

static void write_figures(const struct display *display, const struct summary *summary,
			  struct arena *arena)
{
	const char *command = text_printable(arena, text_of(summary, "command"));
	if (*command)
		display_line(
			display, TONE_PLAIN, "Command   ",
			text_cut(arena, command, display->width - strlen("Command   ") - 1, 0));
	if (number_of(summary, "target_pid"))
		display_line(
			display, TONE_PLAIN, "Target    ",
			arena_format(arena, "process %" PRIu64, number_of(summary, "target_pid")));
	else if (*text_of(summary, "cgroup"))
		display_line(display, TONE_PLAIN, "Target    ",
			     arena_format(arena, "cgroup %s", text_of(summary, "cgroup")));
	else if (text_equal(text_of(summary, "target"), scope_name(SCOPE_SYSTEM)))
		display_line(display, TONE_PLAIN, "Target    ", "the system");
	display_line(display, TONE_PLAIN, "Result    ", text_of(summary, "result"));
	display_paragraph(display, TONE_PLAIN, "Elapsed   ",
			  arena_format(arena, "%.3f s%s",
				       ns_to_seconds(number_of(summary, "elapsed_time")),
				       describe_end(summary, arena)));
	display_paragraph(
		display, TONE_PLAIN, "CPU time  ",
		arena_format(
			arena, "%.3f s in %s of %s",
			ns_to_seconds(number_of(summary, METRIC_CPU_TIME)),
			counted(arena, number_of(summary, "threads"), "thread", "threads"),
			counted(arena, number_of(summary, "processes"), "process", "processes")));
	display_paragraph(
		display, TONE_PLAIN, "Samples   ",
		arena_format(arena,
			     "%s, every %g ms (%s engine); %s lost, %s throttled, %s truncated",
			     text_of_count(arena, number_of(summary, "samples")),
			     (double)number_of(summary, "interval") / NS_PER_MS,
			     text_of(summary, "engine"),
			     text_of_count(arena, number_of(summary, "lost_samples")),
			     text_of_count(arena, number_of(summary, "throttled_samples")),
			     text_of_count(arena, number_of(summary, "truncated_samples"))));
}

static void write_heading(const struct display *display, const char *heading)
{
	fputc('\n', display->out);
	display_line(display, TONE_BOLD, "", heading);
}

void text_write_summary(const struct display *display, const struct summary *summary)
{
	AUTO(arena) struct arena arena = {0};
	write_figures(display, summary, &arena);
	vector_each(mark, &summary->marks)
		display_paragraph(
			display, TONE_PLAIN,
			mark == summary->marks.items ? "Marks     " : "          ",
			arena_format(&arena, "%.3f s  %s", ns_to_seconds(mark->time), mark->name));
	if (table_row_count(&summary->top)) {
		fputc('\n', display->out);
		text_write_flat(display, &summary->top);
	}
	if (summary->findings.list.count)
		write_heading(display, "Findings");
	vector_each(finding, &summary->findings.list) {
		display_paragraph(display, TONE_WARM, "• ", finding->title);
		display_paragraph(display, TONE_PLAIN, "  ", finding->detail);
	}
	if (summary->notes.count || summary->modules.count)
		write_heading(display, "Notes");
	vector_each(note, &summary->notes)
		display_paragraph(display, TONE_PLAIN, "• ", *note);
	vector_each(lacking, &summary->modules)
		display_paragraph(display, TONE_PLAIN, "• ", lacking->note);
	if (summary->next_command) {
		fputc('\n', display->out);
		display_line(display, TONE_COOL, "Next: ", summary->next_command);
	}
}
