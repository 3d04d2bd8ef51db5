#include "base/clock.h"
#include "base/text.h"
#include "reports/text.h"

enum wording {
	AS_COUNT,
	AS_BYTES,
	AS_SECONDS,
	AS_DURATION,
	AS_AVERAGE, /* a time, as so many CPUs or threads all the while */
	AS_REAL,
};

/* A phrase whose figure the result lacks is left out, and so is a line without any. */
static const struct line {
	const char *lead;
	struct phrase {
		const char *key;
		enum wording wording;
		const char *after, *after_one; /* the second is NULL if it is the same */
	} phrases[6];
} lines[] = {
	{"CPUs      ",
	 {{"target_user_time", AS_AVERAGE, " in user code"},
	  {"target_kernel_time", AS_AVERAGE, " in the kernel, on average"}}},
	{"Threads   ",
	 {{"target_threads", AS_COUNT, " at most"},
	  {"target_switches", AS_COUNT, " switches", " switch"}}},
	{"Waiting   ",
	 {{"target_queued_time", AS_SECONDS, " for a CPU"},
	  {"target_io_wait_time", AS_SECONDS, " for I/O"},
	  {"target_lock_wait_time", AS_SECONDS, " for threads"},
	  {"target_other_wait_time", AS_SECONDS, " asleep or polling"}}},
	{"Memory    ",
	 {{"target_memory", AS_BYTES, " resident at most"},
	  {"target_page_faults", AS_COUNT, " page faults", " page fault"},
	  {"target_major_faults", AS_COUNT, " of them major"}}},
	{"I/O       ",
	 {{"target_io_calls", AS_COUNT, " calls", " call"},
	  {"target_read_bytes", AS_BYTES, " read"},
	  {"target_written_bytes", AS_BYTES, " written"},
	  {"target_disk_read_bytes", AS_BYTES, " from disk"},
	  {"target_disk_written_bytes", AS_BYTES, " to disk"}}},
	{"I/O       ",
	 {{METRIC_IO_TIME, AS_SECONDS, ""},
	  {METRIC_IO_CALLS, AS_COUNT, " calls", " call"},
	  {METRIC_READ_BYTES, AS_BYTES, " read"},
	  {METRIC_WRITTEN_BYTES, AS_BYTES, " written"}}},
	{"Calls     ",
	 {{METRIC_CALLS, AS_COUNT, ""},
	  {"traced_functions", AS_COUNT, " functions with probes", " function with a probe"},
	  {"untraced_functions", AS_COUNT, " without"},
	  {"lost_calls", AS_COUNT, " calls lost", " call lost"}}},
	{"Devices   ",
	 {{"devices", AS_COUNT, " used"},
	  {"device_busy_time", AS_DURATION, " busy"},
	  {"device_compute_time", AS_DURATION, " computing"},
	  {"device_transfer_time", AS_DURATION, " transferring"},
	  {"device_overlap_time", AS_DURATION, " doing both"}}},
	{"Offloaded ",
	 {{"kernel_launches", AS_COUNT, " kernels", " kernel"},
	  {"transfers", AS_COUNT, " transfers", " transfer"},
	  {METRIC_TRANSFERRED_BYTES, AS_BYTES, " moved"},
	  {METRIC_DEVICE_WAIT_TIME, AS_DURATION, " waited for"},
	  {METRIC_BUILD_TIME, AS_DURATION, " building"}}},
	{"Probes    ",
	 {{"probe_cost", AS_DURATION, " a call"},
	  {"probe_time", AS_DURATION, " subtracted in all"}}},
	{"Allocated ",
	 {{METRIC_ALLOCATED_BYTES, AS_BYTES, ""},
	  {METRIC_ALLOCATIONS, AS_COUNT, " allocations", " allocation"},
	  {"lost_allocations", AS_COUNT, " records lost", " record lost"}}},
	{"Held      ",
	 {{METRIC_PEAK_BYTES, AS_BYTES, " at the peak"},
	  {METRIC_RETAINED_BYTES, AS_BYTES, " never freed"}}},
	{"Pace      ",
	 {{RATIO_CPI, AS_REAL, " cycles an instruction (CPI)"},
	  {RATIO_IPC, AS_REAL, " IPC"},
	  {RATIO_LATENCY, AS_REAL, " cycles a slow load"}}},
};

static const char *mark_of(const struct summary *summary, const char *key)
{
	const union cell *rough = summary_figure(summary, COLUMN_OF_ROUGH_KEYS);
	return rough && keys_include(rough->text, key) ? "~" : "";
}

static const char *worded(const struct summary *summary, enum wording wording, union cell value,
			  struct arena *arena)
{
	const union cell *elapsed = summary_figure(summary, "elapsed_time");
	switch (wording) {
	case AS_COUNT:
		return text_of_count(arena, value.number);
	case AS_BYTES:
		return count_text(arena, value.number, UNIT_BYTES);
	case AS_SECONDS:
		return real_text(arena, ns_to_seconds(value.number), UNIT_SECONDS);
	case AS_DURATION:
		return text_of_duration(arena, (double)value.number);
	case AS_AVERAGE:
		return real_text(arena,
				 percent_of(value.number, elapsed ? elapsed->number : 0) / 100, "");
	default:
		return real_text(arena, value.real, "");
	}
}

static void write_events(const struct display *display, const struct summary *summary,
			 struct arena *arena)
{
	AUTO(buffer) struct buffer text = {0};
	vector_each(figure, &summary->figures)
		if (figure->event)
			put_format(&text, "%s%s %s%s", text.count ? ", " : "", figure->event,
				   mark_of(summary, figure->key),
				   figure->type == COLUMN_TIME
					   ? worded(summary, AS_SECONDS, figure->value, arena)
					   : count_text(arena, figure->value.number, UNIT_EVENTS));
	if (text.count)
		display_paragraph(display, TONE_PLAIN, "Events    ", buffer_text(&text));
}

void text_write_counters(const struct display *display, const struct summary *summary)
{
	AUTO(arena) struct arena arena = {0};
	array_each(line, lines) {
		AUTO(buffer) struct buffer text = {0};
		if (text_equal(line->phrases->key, METRIC_CALLS) &&
		    summary_figure(summary, "devices"))
			continue;
		for (const struct phrase *phrase = line->phrases; phrase->key; phrase++) {
			const union cell *value = summary_figure(summary, phrase->key);
			if (value)
				put_format(&text, "%s%s%s%s", text.count ? ", " : "",
					   mark_of(summary, phrase->key),
					   worded(summary, phrase->wording, *value, &arena),
					   phrase->after_one && value->number == 1
						   ? phrase->after_one
						   : phrase->after);
		}
		if (text.count)
			display_paragraph(display, TONE_PLAIN, line->lead, buffer_text(&text));
	}
	write_events(display, summary, &arena);
}
