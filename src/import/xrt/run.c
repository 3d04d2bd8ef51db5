/* Writes a run of XRT, from one of its traces or from all that its summary lists, as a capture. */
#include <jansson.h>

#include "base/text.h"
#include "collector/device_journal.h"
#include "import/formats.h"
#include "import/xrt/trace.h"

static bool is_summary(const struct input *input)
{
	struct bytes start = bytes_up_to(input->bytes, 256);
	return *start.data == '{' && memmem(start.data, start.size, "\"schema_version\"", 16);
}

bool is_of_xrt(const struct input *input)
{
	return is_summary(input) || xrt_is_trace(input);
}

/* Only files beside the summary are read, whatever it says. */
static struct error *read_listed(struct xrt_run *run, struct transcript *transcript,
				 const char *name)
{
	AUTO_FREE char *folder = path_folder(transcript->request->path);
	AUTO_FREE char *path = must_format("%s/%s", folder, path_base_name(name));
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0) {
		transcript_note(transcript, "The summary lists %s, which is not beside it.",
				path_base_name(name));
		return NULL;
	}
	AUTO(input) struct input input = {0};
	TRY(input_open(&input, path));
	return xrt_is_trace(&input) ? xrt_read_trace(run, &input) : NULL;
}

static struct error *read_summary(struct xrt_run *run, struct transcript *transcript)
{
	const struct input *input = transcript->input;
	json_error_t problem;
	json_auto_t *summary =
		json_loadb((const char *)input->bytes.data, input->bytes.size, 0, &problem);
	if (!summary)
		return error_remedy(error_new("%s is damaged at line %d: %s", input->name,
					      problem.line, problem.text),
				    "import one of the traces beside it");
	json_t *files = json_object_get(summary, "files");
	AUTO(interner) struct interner seen = {0};
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *name, *type;
		bool is_new = false;
		if (json_unpack(json_array_get(files, i), "{ssss}", "name", &name, "type", &type) ==
			    0 &&
		    text_equal(type, "VP_TRACE"))
			interner_add(&seen, bytes_of_text(path_base_name(name)), &is_new);
		if (is_new)
			TRY(read_listed(run, transcript, name));
	}
	return NULL;
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && !text_equal(name, *names))
		names++;
	return *names;
}

static void write_call(struct transcript *transcript, struct device_journal *devices,
		       const struct xrt_span *span, struct host_call call)
{
	static const char *const waits[] = {
		"clFinish",   "clWaitForEvents", "xrt::run::wait", "xrt::run::wait2",
		"xrtRunWait", "xrtRunWaitFor",	 "xclExecWait",	   NULL};
	static const char *const builds[] = {"clCreateProgramWithBinary",
					     "clBuildProgram",
					     "xrt::device::load_xclbin",
					     "xrtDeviceLoadXclbin",
					     "xrtDeviceLoadXclbinFile",
					     "xclLoadXclBin",
					     NULL};
	struct stacks *stacks = &transcript->unwinder.stacks;
	struct mapped_object *function = transcript_add_function(
		transcript, (struct code_object){.kind = OBJECT_UNKNOWN, .function = span->name});
	call.stack = stacks_intern_call(
		stacks,
		(struct stack){0, stacks_intern_frame(stacks, function, (struct image_addr){0})});
	journal_add_event(
		&transcript->journal, JOURNAL_TASKS,
		(struct event){
			call.start, call.end - call.start, .thread = call.thread,
			.subject = subjects_intern(&devices->subjects, &transcript->journal,
						   (struct subject){0, SUBJECT_TASK, span->name}),
			.flags = EVENT_OVERLAPS | (span->end ? 0 : EVENT_UNFINISHED)});
	if (is_one_of(span->name, waits))
		device_journal_add_wait(devices, call, 0);
	if (is_one_of(span->name, builds))
		device_journal_add_build(devices, call);
}

static void write_operation(struct device_journal *devices, const struct xrt_run *run,
			    const struct xrt_span *span, struct host_call call)
{
	device_journal_add_operation(
		devices,
		(struct device_command){
			device_journal_work(devices, span->work, span->name),
			span->class == XRT_TRANSFER, span->bytes,
			device_journal_queue(devices, run->device ?: "FPGA", span->row)},
		call, (struct device_times){span->start, span->start, span->start, span->end});
}

static void write_notes(struct transcript *transcript, const struct xrt_run *run,
			const unsigned *best)
{
	if (!best[XRT_KERNEL])
		transcript_note(transcript, "The trace has no kernels. XRT records them under "
					    "opencl_trace, or device_trace, in xrt.ini.");
	if (best[XRT_KERNEL] == 2)
		transcript_note(transcript, "A kernel's time is as the host saw it, which includes "
					    "starting it and hearing of its end.");
	if (best[XRT_KERNEL] == 1 && run->is_emulated)
		transcript_note(
			transcript,
			"The kernels were emulated, and their times are not on the host's clock.");
	if (best[XRT_TRANSFER] == 1)
		transcript_note(transcript,
				"The native trace does not tell the sizes of transfers.");
	if (run->device_traces > 1)
		transcript_note(transcript, "All %zu boards are shown as one device.",
				run->device_traces);
	if (run->is_cut)
		transcript_note(transcript, "A trace was cut off, and its end is missing.");
	if (run->bad_lines)
		transcript_note(transcript, "Lines that were left out, as they are no events: %zu.",
				run->bad_lines);
}

struct error *import_xrt(struct transcript *transcript)
{
	AUTO(xrt_run) struct xrt_run run = {0};
	TRY(is_summary(transcript->input) ? read_summary(&run, transcript)
					  : xrt_read_trace(&run, transcript->input));
	unsigned best[XRT_CLASS_COUNT] = {0};
	uint64_t start = UINT64_MAX, end = 0;
	vector_each(span, &run.spans)
		best[span->class] = MAX(best[span->class], span->rank);
	vector_each(span, &run.spans) {
		start = MIN(start, span->start);
		end = MAX(end, span->end ?: span->start);
	}
	if (!best[XRT_KERNEL] && !best[XRT_TRANSFER])
		return error_remedy(
			error_new("%s tells of no kernel and no transfer", transcript->input->name),
			"set opencl_trace or native_xrt_trace in xrt.ini, and import "
			"xrt.run_summary with its traces beside it");
	struct capture_writer *writer = &transcript->writer;
	capture_write_text(writer, FACT_engine, "XRT");
	array_each(key, ((const enum fact_key[]){FACT_only_sums, FACT_queue_delays_unknown}))
		capture_write_number(writer, *key, 1);
	capture_write_number(writer, FACT_transfer_sizes_unknown, best[XRT_TRANSFER] < 2);
	uint32_t pid = run.pid ?: 1;
	tasks_apply(&transcript->tasks,
		    &(struct task_news){TASK_FOUND, start, pid, pid, .name = "host"});
	thread_id thread = tasks_thread_of_event(&transcript->tasks, pid, pid, start)->record.id;
	AUTO(device_journal)
	struct device_journal devices = {&transcript->journal, &transcript->unwinder};
	vector_each(span, &run.spans) {
		struct host_call call = {span->start, span->end ?: end, thread};
		if (span->rank == best[span->class] && span->class == XRT_CALL)
			write_call(transcript, &devices, span, call);
		else if (span->rank == best[span->class])
			write_operation(&devices, &run, span, call);
		TRY(transcript_go_on(transcript));
	}
	write_notes(transcript, &run, best);
	return transcript_finish(transcript, start, end);
}
