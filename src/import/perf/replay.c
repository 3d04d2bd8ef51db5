/* Plays the records of a perf.data, as an engine would report them. */
#include "base/clock.h"
#include "base/text.h"
#include "collector/mapped_file.h"
#include "engines/perf/news.h"
#include "import/binaries.h"
#include "import/formats.h"
#include "import/perf/jit_maps.h"
#include "import/perf/order.h"
#include "import/perf/series.h"
#include "import/perf/stacks.h"

/* Far more than a sample can stand for, and little enough that no sum overflows. */
#define GREATEST_WEIGHT (UINT64_C(1) << 40)

struct replay {
	struct recording recording;
	struct recorded_stacks stacks;
	struct jit_maps jit_maps;
	struct map reading_by_id; /* the last one, + 1 */
	uint64_t start, end;
	uint64_t idle_samples, malformed, lost_records, lost_samples, throttles;
	bool lacks_times, lacks_cpus, lacks_kernel;
};

static void replay_deinit(struct replay *replay)
{
	recording_deinit(&replay->recording);
	recorded_stacks_deinit(&replay->stacks);
	jit_maps_deinit(&replay->jit_maps);
	map_deinit(&replay->reading_by_id);
}

static void add_event(struct replay *replay, struct event event)
{
	struct journal *journal = &replay->recording.transcript->journal;
	replay->malformed += event.value > GREATEST_WEIGHT;
	if (!event.series || !event.value || event.value > GREATEST_WEIGHT)
		return;
	journal_write_event(journal, event);
	uint64_t span = event.series == journal->series[JOURNAL_CPU_TIME] ? event.value : 0;
	replay->start = MIN(replay->start, span < event.time ? event.time - span : 1);
	replay->end = MAX(replay->end, event.time + !replay->lacks_times);
}

/* The leader of a group may sample for all its members, and then gives their totals so far. */
static void add_readings(struct replay *replay, const struct recorded_sample *sample,
			 struct event event)
{
	for (struct cursor all = cursor_over(sample->readings); cursor_left(&all);) {
		struct cursor reading = cursor_over(take_bytes(&all, sample->reading_size));
		uint64_t total = take_u64(&reading), id = take_u64(&reading);
		const struct recorded_event *member = recording_event(&replay->recording, id);
		if (!member)
			continue;
		/* Each thread that has inherited the event counts for itself. */
		uint64_t key = member->attributes.inherit ? id ^ (uint64_t)sample->tid << 40 : id;
		uint64_t before = (map_get(&replay->reading_by_id, key) ?: 1) - 1;
		map_put(&replay->reading_by_id, key, total + 1 ?: 1);
		event.series = member->series;
		event.value = total - (total >= before ? before : 0);
		add_event(replay, event);
	}
}

static void play_sample(struct replay *replay, struct perf_record record,
			struct recorded_origin origin)
{
	struct transcript *transcript = replay->recording.transcript;
	struct recorded_sample sample;
	if (!origin.event || origin.time > INT64_MAX ||
	    !sample_of_record(&origin.event->attributes, record.body, &sample)) {
		replay->malformed++;
		return;
	}
	if (!origin.event->series)
		recording_declare_series(&replay->recording);
	const struct perf_event_attr *attributes = &origin.event->attributes;
	bool is_of_time = origin.event->series == transcript->journal.series[JOURNAL_CPU_TIME];
	if (is_of_time && !sample.tid && (attributes->sample_type & PERF_SAMPLE_TID)) {
		replay->idle_samples++;
		return;
	}
	replay->lacks_times |= !origin.time;
	replay->lacks_cpus |= !(attributes->sample_type & PERF_SAMPLE_CPU);
	replay->lacks_kernel |= attributes->exclude_kernel;
	uint64_t time = origin.time ?: TIMELESS_INSTANT;
	struct live_thread *thread =
		tasks_thread_of_event(&transcript->tasks, sample.pid, sample.tid, time);
	thread->process->listed_code = jit_map_of(&replay->jit_maps, sample.pid);
	if (!sample.period && attributes->sample_freq)
		sample.period = is_of_time ? NS_PER_SECOND / attributes->sample_freq : 1;
	struct event event = {time,
			      .value = sample.period,
			      .series = origin.event->series,
			      .thread = thread->record.id,
			      .stack = recorded_stack_of(&replay->stacks, thread, attributes,
							 record.flags, &sample),
			      .cpu = MIN(sample.cpu, (uint32_t)UINT16_MAX)};
	if (sample.readings.size)
		add_readings(replay, &sample, event);
	else
		add_event(replay, event);
}

static void note_kernel(struct replay *replay, const struct mapping_news *news)
{
	struct arena *arena = &replay->recording.transcript->arena;
	if (text_starts_with(news->path, KERNEL_MAPPING) && !replay->stacks.kernel.is_settled)
		replay->stacks.kernel = (struct recorded_kernel){
			arena_strdup(arena, news->path + strlen(KERNEL_MAPPING)), news->file_offset,
			news->start.v, news->start.v + news->size,
			arena_copy_bytes(arena, news->build_id)};
}

static struct mapped_object *object_of(struct replay *replay, const struct mapping_news *news)
{
	struct transcript *transcript = replay->recording.transcript;
	AUTO(arena) struct arena scratch = {0};
	bool is_vdso = text_equal(news->path, "[vdso]");
	struct binary_clue clue = {mapped_file_path(&scratch, news),
				   news->build_id.size
					   ? news->build_id
					   : recording_build_id(&replay->recording, news->path),
				   news->inode};
	if (is_vdso ? news->start.v <= UINT32_MAX ||
			      !(clue.build_id.size ||
				kernel_is_running_here(&replay->stacks.kernel, &replay->recording))
		    : !mapping_is_of_file(news))
		return objects_unknown(&transcript->unwinder.objects);
	return binary_of(transcript, clue);
}

static void play_mapping(struct replay *replay, struct perf_record record, uint64_t time)
{
	struct tasks *tasks = &replay->recording.transcript->tasks;
	struct cursor body = cursor_over(record.body);
	struct mapping_news news = perf_take_mapping(record.type, record.flags, &body);
	replay->malformed += body.failed;
	if (body.failed || news.is_of_data)
		return;
	if ((record.flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
		note_kernel(replay, &news);
		return;
	}
	/* The record of its start may have been lost, or overwritten in a ring. */
	if (!tasks_find_process(tasks, news.pid))
		tasks_apply(tasks, &(struct task_news){TASK_FOUND, time ?: TIMELESS_INSTANT,
						       news.pid, news.pid, .name = "[unknown]"});
	tasks_add_mapping(tasks, &news, object_of(replay, &news));
}

/* perf makes up records, which have no time, for the tasks that were there before it. */
static void play_task(struct replay *replay, struct perf_record record, uint64_t time)
{
	struct tasks *tasks = &replay->recording.transcript->tasks;
	struct cursor body = cursor_over(record.body);
	struct task_news news = perf_take_task(record.type, record.flags, &body);
	news.time = time ?: TIMELESS_INSTANT;
	replay->malformed += body.failed;
	if (news.change == TASK_RENAMED && !tasks_find_thread(tasks, news.tid))
		news.change = TASK_FOUND;
	bool is_made_up =
		news.change == TASK_STARTED && (record.flags & PERF_RECORD_MISC_FORK_EXEC);
	if (!body.failed && !is_made_up)
		tasks_apply(tasks, &news);
}

static struct error *play(void *context, struct perf_record record, struct recorded_origin origin)
{
	struct replay *replay = context;
	struct cursor body = cursor_over(record.body);
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		play_sample(replay, record, origin);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		play_mapping(replay, record, origin.time);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		play_task(replay, record, origin.time);
		break;
	case PERF_RECORD_LOST:
		take_u64(&body); /* the event's id */
		replay->lost_records += (uint32_t)take_u64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		replay->lost_samples += (uint32_t)take_u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
		replay->throttles++;
		break;
	default:
		replay->malformed += !record.type;
		break;
	}
	return transcript_go_on(replay->recording.transcript);
}

static void describe_quality(const struct replay *replay)
{
	struct transcript *transcript = replay->recording.transcript;
	struct capture_writer *writer = &transcript->writer;
	const struct {
		uint64_t count;
		const char *before, *after;
	} counts[] = {
		{replay->malformed, "Records that were left out as malformed", ""},
		{replay->idle_samples, "Samples of idle CPUs, which are no CPU time", ""},
		{replay->stacks.gapped,
		 "Stacks in which perf followed frame pointers through code that keeps none",
		 " A caller is missing or wrong there; 'perf record --call-graph dwarf' and "
		 "'attune "
		 "collect' need no frame pointers."},
	};
	array_each(item, counts)
		if (item->count)
			transcript_note(transcript, "%s: %s.%s", item->before,
					text_of_count(&transcript->arena, item->count),
					item->after);
	if (replay->lacks_kernel)
		transcript_note(transcript, "The kernel's code was not sampled.");
	/* Newer versions of perf tell at the end, for each event, what the buffers had told. */
	capture_write_number(writer, FACT_lost_samples,
			     MAX(replay->lost_records, replay->lost_samples));
	capture_write_number(writer, FACT_throttled_samples, replay->throttles);
	capture_write_number(writer, FACT_guessed_samples, transcript->unwinder.guessed_samples);
	capture_write_number(writer, FACT_times_unknown, replay->lacks_times);
	capture_write_number(writer, FACT_cpus_unknown, replay->lacks_cpus);
}

struct error *import_perf_data(struct transcript *transcript)
{
	AUTO(replay)
	struct replay replay = {
		.stacks = {&replay.recording}, .jit_maps = {transcript}, .start = UINT64_MAX};
	TRY(recording_open(&replay.recording, transcript));
	capture_write_text(&transcript->writer, FACT_engine, "perf record");
	TRY(recording_visit(&replay.recording, (struct record_visitor){&replay, play}));
	if (!replay.end)
		return error_remedy(
			error_new("%s has no samples%s", transcript->input->name,
				  replay.idle_samples ? " but of idle CPUs"
				  : transcript->notes.count || replay.malformed
					  ? " that can be read: it is cut off or damaged"
					  : ""),
			"record again with 'perf record', and copy the file as a binary one");
	describe_quality(&replay);
	return transcript_finish(transcript, replay.start, replay.end);
}
