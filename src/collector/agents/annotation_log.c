#include "collector/agents/annotation_log.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "collector/agents/numbers.h"

enum {
	MOST_OPEN = 1 << 20,
	MOST_SUBJECTS_FOR_METADATA = 1 << 20,
	LONGEST_METADATA = 4096,
};

static struct journal *journal_of(const struct annotation_log *log)
{
	return &log->guest->house->recorder->journal;
}

static void count_loss(const struct annotation_log *log)
{
	log->guest->house->losses[LOSS_OF_ANNOTATIONS]++;
}

/* A program may give times of its own. */
static uint64_t take_time(const struct annotation_log *log, struct cursor *words)
{
	return MAX(take_u64(words), log->guest->house->start_time);
}

static void add_mark(const struct annotation_log *log, uint64_t time, uint32_t thread,
		     const char *name)
{
	if (name)
		journal_add_event(
			journal_of(log), JOURNAL_MARKS,
			(struct event){time, .thread = log->guest->threads.items[thread].id,
				       .subject =
					       house_subject(log->guest->house,
							     (struct subject){0, "mark", name})});
}

static void close_span(const struct annotation_log *log, struct open_span *span, uint64_t time,
		       uint32_t flags)
{
	struct guest_house *house = log->guest->house;
	struct event event = span->event;
	event.duration = MAX(time, event.time) - event.time;
	event.flags |= flags;
	if (span->metadata.count && house->subjects.ids.count < MOST_SUBJECTS_FOR_METADATA)
		event.value = house_subject(
			house, (struct subject){0, "metadata", buffer_text(&span->metadata)});
	else if (span->metadata.count)
		count_loss(log);
	buffer_deinit(&span->metadata);
	if (span->kind == SPAN_EVENT && (flags & EVENT_UNFINISHED))
		add_mark(log, event.time, span->thread, guest_name(log->guest, span->name));
	else if (event.subject)
		journal_add_event(journal_of(log),
				  span->kind == SPAN_FRAME ? JOURNAL_FRAMES : JOURNAL_TASKS, event);
}

/* Those whose ends were lost are deeper than the depth that the agent tells. */
static open_span_list *close_tasks_from(struct annotation_log *log, uint32_t thread, uint32_t depth,
					uint64_t time)
{
	vector_extend_to(&log->tasks, thread + 1);
	open_span_list *tasks = &log->tasks.items[thread];
	while (tasks->count && vector_last(tasks)->depth >= depth)
		close_span(log, &tasks->items[--tasks->count], time, EVENT_UNFINISHED);
	return tasks;
}

static void begin_task(struct annotation_log *log, struct news *news)
{
	uint64_t time = take_time(log, &news->words);
	uint32_t name = take_u32(&news->words),
		 depth = MIN(take_u32(&news->words), (uint32_t)DEEPEST_TASK);
	open_span_list *tasks = close_tasks_from(log, news->thread, depth, time);
	vector_push(tasks,
		    (struct open_span){{time, .thread = log->guest->threads.items[news->thread].id,
					.subject = guest_task(log->guest, name)},
				       depth});
}

static void end_task(struct annotation_log *log, struct news *news)
{
	uint64_t time = take_time(log, &news->words);
	uint32_t depth = take_u32(&news->words);
	open_span_list *tasks = close_tasks_from(log, news->thread, depth + 1, time);
	if (tasks->count && vector_last(tasks)->depth == depth)
		close_span(log, &tasks->items[--tasks->count], time, 0);
}

static void end_span(struct annotation_log *log, uint64_t key, uint64_t time, uint32_t flags)
{
	AUTO_FREE struct open_span *span = map_get_pointer(&log->span_by_key, key);
	map_remove(&log->span_by_key, key);
	if (span)
		close_span(log, span, time, flags);
}

static void begin_span(struct annotation_log *log, struct news *news)
{
	struct guest *guest = log->guest;
	uint64_t time = take_time(log, &news->words), key = take_u64(&news->words);
	uint32_t name = take_u32(&news->words), kind = take_u32(&news->words);
	/* ITT ignores the second begin of a frame. */
	if (!guest_name(guest, name) || (kind == SPAN_FRAME && map_get(&log->span_by_key, key)))
		return;
	end_span(log, key, time, EVENT_UNFINISHED);
	if (log->span_by_key.count >= MOST_OPEN) {
		count_loss(log);
		return;
	}
	struct open_span span = {
		{time, .thread = guest->threads.items[news->thread].id,
		 .subject = kind == SPAN_FRAME
				    ? house_subject(guest->house,
						    (struct subject){0, SUBJECT_FRAME,
								     guest_name(guest, name)})
				    : guest_task(guest, name),
		 .flags = kind == SPAN_OVERLAPPED_TASK ? EVENT_OVERLAPS : 0},
		.kind = kind,
		.name = name,
		.thread = news->thread};
	map_put_pointer(&log->span_by_key, key, must_copy(&span, sizeof(span)));
}

static void put_values(struct buffer *text, enum number_type type, struct cursor *words)
{
	if (type == NUMBER_TEXT)
		put_text(text, take_news_text(words));
	for (const char *gap = ""; type != NUMBER_TEXT && cursor_left(words); gap = " ") {
		uint64_t bits = take_u64(words);
		if (type <= NUMBER_U64)
			put_format(text, "%s%" PRIu64, gap, bits);
		else if (type == NUMBER_S64)
			put_format(text, "%s%" PRId64, gap, (int64_t)bits);
		else
			put_format(text, "%s%.*g", gap, type == NUMBER_FLOAT ? 7 : 15,
				   number_as_real(type, bits));
	}
}

/* Outside any task, it is a mark. */
static void add_metadata(struct annotation_log *log, struct news *news)
{
	uint64_t time = take_time(log, &news->words);
	struct open_span *span = map_get_pointer(&log->span_by_key, take_u64(&news->words));
	const open_span_list *tasks = close_tasks_from(log, news->thread, UINT32_MAX, time);
	span = span || !tasks->count ? span : vector_last(tasks);
	AUTO(buffer) struct buffer alone = {0};
	struct buffer *text = span ? &span->metadata : &alone;
	if (text->count >= LONGEST_METADATA ||
	    log->guest->house->subjects.ids.count >= MOST_SUBJECTS_FOR_METADATA) {
		count_loss(log);
		return;
	}
	put_format(text, "%s%s=", text->count ? ", " : "",
		   guest_name(log->guest, take_u32(&news->words)) ?: "");
	enum number_type type = take_u32(&news->words);
	put_values(text, type, &news->words);
	if (!span)
		add_mark(log, time, news->thread, buffer_text(text));
}

static void name_thread(const struct annotation_log *log, struct news *news)
{
	struct live_thread *thread = guest_live_thread(log->guest, news->thread);
	const char *name = guest_name(log->guest, take_u32(&news->words));
	if (!thread || !name)
		return;
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	log->guest->threads.items[news->thread].is_named = true;
	tasks_send_thread(&log->guest->house->recorder->tasks, thread);
}

static void name_sync_object(struct annotation_log *log, struct news *news)
{
	uint64_t address = take_u64(&news->words);
	uint32_t name = take_u32(&news->words), kind = take_u32(&news->words);
	kind = kind ?: map_get(&log->sync_by_address, address) >> 32;
	map_remove(&log->sync_by_address, address);
	if (name && log->sync_by_address.count < MOST_OPEN)
		map_put(&log->sync_by_address, address,
			pack_pair(kind == SYNC_BARRIER ? kind : SYNC_LOCK, name));
}

static void add_wait(const struct annotation_log *log, struct news *news)
{
	struct guest_house *house = log->guest->house;
	uint64_t start = take_time(log, &news->words), end = take_time(log, &news->words);
	uint64_t object = map_get(&log->sync_by_address, take_u64(&news->words));
	const char *name = guest_name(log->guest, (uint32_t)object);
	if (!name || end < start)
		return;
	struct event event = {
		start, end - start, .thread = log->guest->threads.items[news->thread].id,
		.subject = house_subject(house, (struct subject){0, "named_wait", name})};
	journal_add_event(journal_of(log), JOURNAL_NAMED_WAITS, event);
	if (!house->plan->records_waits)
		return;
	event.subject = house_subject(
		house, (struct subject){0, SUBJECT_SYNC_OBJECT, name, object >> 32, .type = name});
	journal_add_event(journal_of(log), JOURNAL_LOCK_WAITS, event);
}

void annotation_log_add(struct annotation_log *log, struct news *news)
{
	uint64_t time;
	switch (news->kind) {
	case NEWS_TASK_BEGIN:
		begin_task(log, news);
		break;
	case NEWS_TASK_END:
		end_task(log, news);
		break;
	case NEWS_SPAN_BEGIN:
		begin_span(log, news);
		break;
	case NEWS_SPAN_END:
		time = take_time(log, &news->words);
		end_span(log, take_u64(&news->words), time, 0);
		break;
	case NEWS_MARK:
		time = take_time(log, &news->words);
		add_mark(log, time, news->thread, guest_name(log->guest, take_u32(&news->words)));
		break;
	case NEWS_METADATA:
		add_metadata(log, news);
		break;
	case NEWS_THREAD_NAME:
		name_thread(log, news);
		break;
	case NEWS_SYNC_NAME:
		name_sync_object(log, news);
		break;
	case NEWS_SYNC_WAIT:
		add_wait(log, news);
		break;
	default:
		break;
	}
}

void annotation_log_finish(struct annotation_log *log, uint64_t now)
{
	for (uint32_t thread = 0; thread < log->tasks.count; thread++) {
		const struct live_thread *live = guest_live_thread(log->guest, thread);
		close_tasks_from(log, thread, 0,
				 live && live->record.end_time ? live->record.end_time : now);
		vector_free(&log->tasks.items[thread]);
	}
	map_each(span, &log->span_by_key) {
		close_span(log, span->pointer, now, EVENT_UNFINISHED);
		free(span->pointer);
	}
	vector_free(&log->tasks);
	map_deinit(&log->span_by_key);
	map_deinit(&log->sync_by_address);
}
