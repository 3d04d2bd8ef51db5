#include "import/xrt/trace.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"

#define AS_WRITTEN "import the file as XRT wrote it, with commas between plain numbers"

enum {
	MOST_FIELDS = 8,
	LONGEST_LINE = 64 << 10,
	MOST_SPANS = 16 << 20,
};

enum section {
	IN_HEADER,
	IN_STRUCTURE,
	IN_MAPPING,
	IN_EVENTS,
	IN_DEPENDENCIES,
	SECTION_COUNT
};

struct row {
	const char *title;
	const char *kernel; /* that its compute unit runs, if it is one */
};

struct reader {
	struct xrt_run *run;
	enum section section;
	double unit;
	bool is_emulated, has_inner_comma;
	struct row unit_group;	  /* the compute unit whose rows come next */
	struct map rows, names;	  /* by their numbers */
	struct map open_by_event; /* the index of its span + 1 */
	struct buffer line;
	const char *fields[MOST_FIELDS]; /* "" past the last */
};

static void reader_deinit(struct reader *reader)
{
	map_deinit(&reader->rows);
	map_deinit(&reader->names);
	map_deinit(&reader->open_by_event);
	buffer_deinit(&reader->line);
}

void xrt_run_deinit(struct xrt_run *run)
{
	vector_free(&run->spans);
	arena_deinit(&run->arena);
}

bool xrt_is_trace(const struct input *input)
{
	return memmem(input->bytes.data, MIN(input->bytes.size, (size_t)256), "VTF File", 8);
}

/* XRT writes no quotes. A spreadsheet does, around a number that it has given commas. */
static void split(struct reader *reader, struct bytes line)
{
	reader->line.count = 0;
	reader->has_inner_comma = false;
	bool is_quoted = false;
	for (size_t i = 0; i < MIN(line.size, (size_t)LONGEST_LINE); i++) {
		reader->has_inner_comma |= is_quoted && line.data[i] == ',';
		is_quoted ^= line.data[i] == '"';
		if (line.data[i] != '"')
			put_u8(&reader->line, line.data[i]);
	}
	char *rest = (char *)buffer_text(&reader->line);
	array_each(field, reader->fields)
		*field = strsep(&rest, ",") ?: "";
}

static bool read_number(const char *text, double *number)
{
	char *end;
	*number = strtod(text, &end);
	return end > text && !end[strspn(end, " \t")] && *number >= 0 && *number < 1e15;
}

static uint64_t number_at(const struct reader *reader, size_t field)
{
	double number;
	return read_number(reader->fields[field], &number) ? (uint64_t)number : 0;
}

static const char *keep(const struct reader *reader, const char *text)
{
	return arena_strdup(&reader->run->arena, text);
}

static void read_header(struct reader *reader, const char *key, const char *value)
{
	struct xrt_run *run = reader->run;
	if (text_equal(key, "PID"))
		run->pid = number_at(reader, 1);
	if (text_equal(key, "Resolution"))
		reader->unit = text_equal(value, "ms")	 ? NS_PER_MS
			       : text_equal(value, "us") ? 1000
							 : text_equal(value, "ns");
	if (text_equal(key, "Platform") && *value) {
		run->device = run->device ?: keep(reader, value);
		run->device_traces++;
	}
	reader->is_emulated |= text_equal(key, "Target") && strstr(value, "Emulation");
}

static void read_structure(struct reader *reader, const char *const *fields)
{
	static const char unit[] = "Compute Unit ", activity[] = "Activity in accelerator ";
	struct xrt_run *run = reader->run;
	if (text_starts_with(fields[1], unit) && text_starts_with(fields[2], activity)) {
		const char *kernel = fields[2] + strlen(activity);
		reader->unit_group =
			(struct row){keep(reader, fields[1] + strlen(unit)),
				     arena_copy(&run->arena, kernel, strcspn(kernel, ":"))};
	}
	if (!strstr(fields[0], "_Row"))
		return;
	struct row row = text_equal(fields[2], "Executions") && reader->unit_group.title
				 ? reader->unit_group
				 : (struct row){keep(reader, fields[2])};
	/* DEVICE:BINARY:KERNEL */
	if (text_equal(fields[3], "Kernel Enqueue") && strchr(row.title, ':')) {
		run->device =
			run->device ?: arena_copy(&run->arena, row.title, strcspn(row.title, ":"));
		row.title = strrchr(row.title, ':') + 1;
	}
	map_put_pointer(&reader->rows, number_at(reader, 1),
			arena_copy(&run->arena, &row, sizeof(row)));
}

/* Its rank is 0 if it is of no interest. */
static struct xrt_span span_of_start(const struct reader *reader, const struct row *row)
{
	const char *type = reader->fields[4],
		   *name = map_get_pointer(&reader->names, number_at(reader, 5));
	if (row->kernel)
		return (struct xrt_span){XRT_KERNEL, reader->is_emulated ? 1 : 3, WORK_KERNEL,
					 row->kernel};
	if (text_equal(type, "KERNEL_ENQUEUE"))
		return (struct xrt_span){XRT_KERNEL, 2, WORK_KERNEL, name ?: row->title};
	enum device_work work = text_starts_with(row->title, "Read")	? WORK_FROM_DEVICE
				: text_starts_with(row->title, "Write") ? WORK_TO_DEVICE
									: WORK_ON_DEVICE;
	/* OpenCL's have an address too. The layer below tells of the same ones, in the same rows.
	 */
	if (text_ends_with(type, "_BUFFER"))
		return (struct xrt_span){XRT_TRANSFER, *reader->fields[6] ? 3 : 2, work,
					 .bytes = number_at(reader, 5)};
	if (!text_ends_with(type, "API_CALL") || !name)
		return (struct xrt_span){0};
	if (text_equal(name, "READ") || text_equal(name, "WRITE"))
		return (struct xrt_span){XRT_TRANSFER, 1, work};
	return (struct xrt_span){XRT_CALL,
				 text_starts_with(name, "cl")	 ? 3
				 : text_starts_with(name, "xrt") ? 2
								 : 1,
				 .name = name};
}

/* ID, the id of its start or 0, time, row, type, and what that brings. */
static bool read_event(struct reader *reader)
{
	struct xrt_run *run = reader->run;
	uint64_t row_number = number_at(reader, 3), started_by = number_at(reader, 1);
	const struct row *row = map_get_pointer(&reader->rows, row_number);
	double time;
	if (!number_at(reader, 0) || !read_number(reader->fields[2], &time) ||
	    !*reader->fields[4] || time * reader->unit > 1e18)
		return false;
	uint64_t instant = 1 + (uint64_t)(time * reader->unit + 0.5);
	uint64_t key = pack_pair(row_number, started_by ?: number_at(reader, 0));
	uint64_t open = started_by ? map_get(&reader->open_by_event, key) : 0;
	if (open) {
		run->spans.items[open - 1].end = MAX(instant, run->spans.items[open - 1].start);
		map_remove(&reader->open_by_event, key);
	}
	struct xrt_span span =
		row && !started_by ? span_of_start(reader, row) : (struct xrt_span){0};
	if (span.rank) {
		span.row = row->title;
		span.start = instant;
		vector_push(&run->spans, span);
		map_put(&reader->open_by_event, key, run->spans.count);
		run->is_emulated |= reader->is_emulated && row->kernel;
	}
	return true;
}

static void read_line(struct reader *reader)
{
	static const char *const headings[SECTION_COUNT] = {"HEADER", "STRUCTURE", "MAPPING",
							    "EVENTS", "DEPENDENCIES"};
	const char *const *fields = reader->fields;
	for (enum section section = 0; section < SECTION_COUNT; section++) {
		if (text_equal(fields[0], headings[section])) {
			reader->section = section;
			return;
		}
	}
	if (reader->section == IN_HEADER)
		read_header(reader, fields[0], fields[1]);
	else if (reader->section == IN_STRUCTURE)
		read_structure(reader, fields);
	else if (reader->section == IN_MAPPING && *fields[1])
		map_put_pointer(&reader->names, number_at(reader, 0), keep(reader, fields[1]));
	else if (reader->section == IN_EVENTS && fields[0][strspn(fields[0], " \t")])
		reader->run->bad_lines += !read_event(reader);
}

struct error *xrt_read_trace(struct xrt_run *run, const struct input *input)
{
	AUTO(reader) struct reader reader = {run};
	struct bytes rest = input->bytes, line;
	while (input_next_line(input, &rest, &line) &&
	       (reader.unit || reader.section == IN_HEADER)) {
		/* XRT ends each line, so one without an end may have lost digits. */
		if (line.data + line.size == input->bytes.data + input->bytes.size &&
		    reader.section == IN_EVENTS &&
		    !bytes_start_with(line, BYTES_LITERAL("DEPENDENCIES")))
			break;
		split(&reader, line);
		if (reader.has_inner_comma && reader.section == IN_EVENTS)
			return error_remedy(
				error_new("%s has a number with a comma in it, in its event %.20s",
					  input->name, reader.fields[0]),
				AS_WRITTEN);
		read_line(&reader);
		if (run->spans.count > MOST_SPANS)
			return error_remedy(
				error_new("%s has over 16 million calls, kernels and transfers",
					  input->name),
				"trace a shorter run");
	}
	if (!reader.unit)
		return error_remedy(
			error_new("%s is like a trace of XRT's, but has no line 'Resolution,ms'",
				  input->name),
			AS_WRITTEN);
	run->is_cut |= reader.section != IN_DEPENDENCIES;
	return NULL;
}
