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

static const char *describe_threads(const struct summary *summary, struct arena *arena)
{
	return arena_format(
		arena, "%s of %s",
		counted(arena, number_of(summary, "threads"), "thread", "threads"),
		counted(arena, number_of(summary, "processes"), "process", "processes"));
}

static double seconds_of(const struct summary *summary, const char *key)
{
	return ns_to_seconds(number_of(summary, key));
}

static const char *describe_waste(const struct summary *summary, struct arena *arena)
{
	uint64_t waste = number_of(summary, "spin_time") + number_of(summary, "overhead_time");
	if (percent_of(waste, number_of(summary, METRIC_CPU_TIME)) < 1)
		return "";
	return arena_format(arena, ": %.3f s effective, %.3f s spin, %.3f s overhead",
			    seconds_of(summary, "effective_time"), seconds_of(summary, "spin_time"),
			    seconds_of(summary, "overhead_time"));
}

static void write_waits(const struct display *display, const struct summary *summary,
			struct arena *arena)
{
	if (!summary_figure(summary, METRIC_WAIT_TIME))
		return;
	display_paragraph(
		display, TONE_PLAIN, "Off CPU   ",
		arena_format(arena, "%.3f s in %s, %.3f s of it by idle threads; %.3f s preempted",
			     seconds_of(summary, METRIC_WAIT_TIME),
			     counted(arena, number_of(summary, "wait_count"), "wait", "waits"),
			     seconds_of(summary, "idle_wait_time"),
			     seconds_of(summary, METRIC_PREEMPTED_TIME)));
	const struct concurrency *concurrency = &summary->concurrency;
	if (!concurrency->elapsed)
		return;
	AUTO(buffer) struct buffer bands = {0};
	for (enum band band = 0; band < BAND_COUNT; band++)
		if (concurrency->time[band])
			put_format(&bands, "%s%s %s", bands.count ? ", " : "", band_name(band),
				   text_of_percent(arena, percent_of(concurrency->time[band],
								     concurrency->elapsed)));
	display_paragraph(display, TONE_PLAIN, "CPUs      ",
			  arena_format(arena, "%.2f of %u busy on average: %s",
				       average_busy_cpus(concurrency), concurrency->cpus,
				       buffer_text(&bands)));
}

static void write_runtimes(const struct display *display, const struct summary *summary,
			   struct arena *arena)
{
	if (!summary_figure(summary, "runtimes"))
		return;
	static const char *const parts[][2] = {
		{"gc_time", "GC"}, {"compiler_time", "JIT compiler"}, {"runtime_time", "other"}};
	AUTO(buffer) struct buffer line = {0};
	put_text(&line, text_of(summary, "runtimes"));
	if (summary_figure(summary, "application_time"))
		put_format(&line, ": %.3f s application", seconds_of(summary, "application_time"));
	/* A runtime without symbols does not show them, so none is not known to be zero. */
	array_each(part, parts)
		if (number_of(summary, (*part)[0]))
			put_format(&line, ", %.3f s %s", seconds_of(summary, (*part)[0]),
				   (*part)[1]);
	display_paragraph(display, TONE_PLAIN, "Runtime   ", buffer_text(&line));
	if (number_of(summary, "gc_pause_count"))
		display_paragraph(display, TONE_PLAIN, "GC        ",
				  arena_format(arena, "%.3f s in %s, the longest %.1f ms",
					       seconds_of(summary, "gc_pause_time"),
					       counted(arena, number_of(summary, "gc_pause_count"),
						       "pause", "pauses"),
					       seconds_of(summary, "longest_gc_pause") * 1000));
}

static void write_parallel_runtimes(const struct display *display, const struct summary *summary,
				    struct arena *arena)
{
	if (summary_figure(summary, "ranks"))
		display_paragraph(
			display, TONE_PLAIN, "MPI       ",
			arena_format(
				arena,
				"%s, each on average %.3f s computing, %.3f s in calls and %.3f s "
				"starting and ending MPI; %.3f s of imbalance",
				counted(arena, number_of(summary, "ranks"), "rank", "ranks"),
				seconds_of(summary, "compute_time"),
				seconds_of(summary, "mpi_time"),
				seconds_of(summary, "mpi_setup_time"),
				seconds_of(summary, "mpi_imbalance_time")));
	if (summary_figure(summary, "region_time"))
		display_paragraph(display, TONE_PLAIN, "OpenMP    ",
				  arena_format(arena,
					       "%.3f s serial, and %.3f s in parallel regions, of "
					       "which %.3f s could be gained",
					       seconds_of(summary, "serial_time"),
					       seconds_of(summary, "region_time"),
					       seconds_of(summary, "potential_gain")));
}

static void write_samples(const struct display *display, const struct summary *summary,
			  struct arena *arena)
{
	if (!summary_figure(summary, "lost_samples"))
		return;
	AUTO(buffer) struct buffer line = {0};
	put_text(&line, text_of_count(arena, number_of(summary, "samples")));
	if (summary_figure(summary, "interval"))
		put_format(&line, ", every %g ms",
			   (double)number_of(summary, "interval") / NS_PER_MS);
	if (!summary_figure(summary, "imported_from"))
		put_format(&line, " (%s engine)", text_of(summary, "engine"));
	put_format(&line, "; %s lost, %s throttled, %s truncated",
		   text_of_count(arena, number_of(summary, "lost_samples")),
		   text_of_count(arena, number_of(summary, "throttled_samples")),
		   text_of_count(arena, number_of(summary, "truncated_samples")));
	display_paragraph(display, TONE_PLAIN, "Samples   ", buffer_text(&line));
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
	if (summary_figure(summary, "remote"))
		display_line(display, TONE_PLAIN, "Machine   ", text_of(summary, "remote"));
	if (summary_figure(summary, "parts"))
		display_line(
			display, TONE_PLAIN, "Parts     ",
			arena_format(arena, "%s, from %s",
				     text_of_count(arena, number_of(summary, "parts")),
				     counted(arena, number_of(summary, "hosts"), "host", "hosts")));
	bool is_imported = summary_figure(summary, "imported_from");
	if (is_imported)
		display_line(display, TONE_PLAIN, "Imported  ",
			     arena_format(arena, "%s (%s)", text_of(summary, "imported_from"),
					  text_of(summary, "engine")));
	display_line(display, TONE_PLAIN, "Result    ", text_of(summary, "result"));
	if (summary_figure(summary, "elapsed_time"))
		display_paragraph(display, TONE_PLAIN, "Elapsed   ",
				  arena_format(arena, "%.3f s%s",
					       seconds_of(summary, "elapsed_time"),
					       describe_end(summary, arena)));
	bool has_threads = summary_figure(summary, "threads");
	if (summary_figure(summary, METRIC_CPU_TIME))
		display_paragraph(display, TONE_PLAIN, "CPU time  ",
				  arena_format(arena, "%.3f s%s%s%s",
					       seconds_of(summary, METRIC_CPU_TIME),
					       has_threads ? " in " : "",
					       has_threads ? describe_threads(summary, arena) : "",
					       describe_waste(summary, arena)));
	else if (has_threads)
		display_paragraph(display, TONE_PLAIN, is_imported ? "Recorded  " : "Traced    ",
				  describe_threads(summary, arena));
	write_runtimes(display, summary, arena);
	write_waits(display, summary, arena);
	write_parallel_runtimes(display, summary, arena);
	text_write_counters(display, summary);
	write_samples(display, summary, arena);
}

static void write_marks(const struct display *display, const struct summary *summary,
			struct arena *arena)
{
	enum {
		MOST_MARKS = 12
	};
	size_t shown = MIN(summary->marks.count, (size_t)MOST_MARKS);
	for (size_t i = 0; i < shown; i++)
		display_paragraph(display, TONE_PLAIN, i ? "          " : "Marks     ",
				  arena_format(arena, "%.3f s  %s",
					       ns_to_seconds(summary->marks.items[i].time),
					       summary->marks.items[i].name));
	if (shown < summary->marks.count)
		display_paragraph(display, TONE_DIM, "          ",
				  arena_format(arena, "and %s more, which --format json lists",
					       text_of_count(arena, summary->marks.count - shown)));
}

static void write_heading(const struct display *display, const char *heading)
{
	fputc('\n', display->out);
	display_line(display, TONE_BOLD, "", heading);
}

static void write_stack(const struct display *display, const struct finding_stack *stack)
{
	enum {
		MOST_FRAMES = 32
	};
	AUTO(buffer) struct buffer line = {0};
	put_format(&line, "%s (tid %" PRIu32 "):", stack->thread, stack->tid);
	for (size_t i = 0; i < MIN(stack->depth, (size_t)MOST_FRAMES); i++) {
		put_text(&line, i ? " ← " : " ");
		put_name_without_arguments(&line, stack->frames[i], 0, "<…>");
	}
	put_text(&line, stack->depth > MOST_FRAMES ? " ← …" : "");
	display_paragraph(display, TONE_DIM, "    ", buffer_text(&line));
}

static void write_list(const struct display *display, const struct table *table)
{
	if (!table_row_count(table))
		return;
	fputc('\n', display->out);
	text_write_flat(display, table);
	text_explain_roughness(display, table);
}

void text_write_summary(const struct display *display, const struct summary *summary)
{
	AUTO(arena) struct arena arena = {0};
	write_figures(display, summary, &arena);
	write_marks(display, summary, &arena);
	write_list(display, &summary->top);
	struct named_table list;
	for (size_t i = 0; (list = summary_list_at(summary, i)).key; i++)
		write_list(display, list.table);
	if (table_row_count(&summary->pipeline)) {
		fputc('\n', display->out);
		text_write_table(display, &summary->pipeline, false);
	}
	if (summary->findings.list.count)
		write_heading(display, "Findings");
	vector_each(finding, &summary->findings.list) {
		display_paragraph(display, TONE_WARM, "• ", finding->title);
		display_paragraph(display, TONE_PLAIN, "  ", finding->detail);
		for (size_t i = 0; i < finding->stack_count; i++)
			write_stack(display, &finding->stacks[i]);
	}
	if (summary->notes.count || summary->modules.count)
		write_heading(display, "Notes");
	vector_each(note, &summary->notes)
		display_paragraph(display, TONE_PLAIN, "• ", *note);
	vector_each(lacking, &summary->modules)
		if (lacking->note)
			display_paragraph(display, TONE_PLAIN, "• ", lacking->note);
	if (summary->next_command) {
		fputc('\n', display->out);
		display_line(display, TONE_COOL, "Next: ", summary->next_command);
	}
}
