#include "collector/agents/device_log.h"

#include <inttypes.h>

#include "base/clock.h"

enum {
	ISSUES_IN_A_HALF = 1 << 19,
	MOST_QUEUES = 1 << 16,
};

struct issue {
	struct host_call call;
	struct device_command command; /* without a queue, its completions will describe it */
	uint32_t queue;		       /* an index */
};

static struct device_journal *journal_of(const struct device_log *log)
{
	return &log->guest->house->devices;
}

static struct device_clock *clock_of(struct device_log *log, struct agent_queue queue)
{
	uint64_t key = pack_pair(queue.device, queue.device_number);
	if (!map_get(&log->clock_by_device, key))
		map_put_pointer(&log->clock_by_device, key,
				ARENA_NEW(&log->guest->arena, struct device_clock, 1));
	return map_get_pointer(&log->clock_by_device, key);
}

/* NULL if it is not known. Those of one device past the limit are one. */
static struct logged_queue *queue_of(struct device_log *log, struct agent_queue told)
{
	const char *name = guest_name(log->guest, told.device);
	if (!name)
		return NULL;
	if (log->queues.count >= MOST_QUEUES &&
	    !interner_find(&log->queue_keys, bytes_of(&told, sizeof(told))))
		told.number = 0;
	bool is_new;
	uint32_t id = interner_add(&log->queue_keys, bytes_of(&told, sizeof(told)), &is_new);
	if (is_new) {
		AUTO_FREE char *device =
			told.is_stream	     ? must_format("%s %u", name, told.device_number)
			: told.device_number ? must_format("%s #%u", name, told.device_number + 1)
					     : must_strdup(name);
		AUTO_FREE char *queue = must_format(
			"%s %" PRIu64, told.is_stream ? "Stream" : "Queue", told.number);
		vector_push(
			&log->queues,
			(struct logged_queue){device_journal_queue(journal_of(log), device, queue),
					      clock_of(log, told)});
	}
	return &log->queues.items[id - 1];
}

static void describe(struct device_log *log, const struct agent_work *work, struct issue *issue)
{
	const struct logged_queue *queue = queue_of(log, work->queue);
	if (!queue || work->kind >= WORK_COUNT)
		return;
	issue->queue = queue - log->queues.items;
	issue->command = (struct device_command){
		device_journal_work(journal_of(log), work->kind,
				    guest_name(log->guest, work->name)),
		work->kind != WORK_KERNEL,
		work->kind == WORK_KERNEL
			? device_journal_sizes(journal_of(log), work->all_items, work->group_items)
			: work->bytes,
		queue->subject};
}

static void write_unfinished(struct device_log *log, const struct issue *issue)
{
	device_journal_add_operation(journal_of(log), issue->command, issue->call,
				     (struct device_times){issue->call.start});
}

/* Some of CUDA's calls rightly lead to nothing, so only those after the last that did are missed.
 */
static void give_up_on(struct device_log *log, struct map *issues)
{
	map_each(entry, issues) {
		AUTO_FREE struct issue *issue = entry->pointer;
		if (issue->command.queue)
			write_unfinished(log, issue);
		else if (issue->call.start > log->newest_done)
			log->guest->house->losses[LOSS_OF_OPERATIONS]++;
	}
	map_deinit(issues);
}

static void remember(struct device_log *log, uint64_t key, struct issue issue)
{
	if (log->issues.count >= ISSUES_IN_A_HALF) {
		give_up_on(log, &log->older_issues);
		log->older_issues = log->issues;
		log->issues = (struct map){0};
	}
	free(map_get_pointer(&log->issues, key));
	map_put_pointer(&log->issues, key, must_copy(&issue, sizeof(issue)));
}

static void add_call(struct device_log *log, struct news *news)
{
	struct agent_device_call told;
	if (!take_news_struct(&news->words, &told, sizeof(told)))
		return;
	vector_extend_to(&log->stacks, news->thread + 1);
	struct issue issue = {{MAX(told.start, log->guest->house->start_time),
			       .thread = log->guest->threads.items[news->thread].id,
			       .stack = told_stack_take(&log->stacks.items[news->thread],
							log->guest, told.stack, &news->words)}};
	issue.call.end = MAX(told.end, issue.call.start);
	if (told.key) {
		describe(log, &told.work, &issue);
		remember(log, told.key, issue);
	}
	if (told.role == CALL_WAITS) {
		const struct logged_queue *queue = queue_of(log, told.work.queue);
		device_journal_add_wait(journal_of(log), issue.call, queue ? queue->subject : 0);
	} else if (told.role == CALL_BUILDS) {
		device_journal_add_build(journal_of(log), issue.call);
	}
}

/* A driver's times that cannot be right are as good as none. */
static void write_operation(struct device_log *log, const struct issue *issue,
			    const struct agent_completion *done)
{
	struct device_times times = {done->queued, done->submitted, done->start, done->end};
	uint64_t length = times.end - times.start;
	uint64_t longest = (done->noticed ?: clock_now()) - issue->call.start;
	if (!times.start || length > longest + longest / 100 + NS_PER_MS) {
		write_unfinished(log, issue);
		return;
	}
	if (done->noticed)
		times = device_clock_convert(log->queues.items[issue->queue].clock, times,
					     issue->call, done->noticed);
	times.start = MAX(times.start, issue->call.start);
	times.end = times.start + length;
	times.queued = MIN(MAX(times.queued, issue->call.start), times.start);
	times.submitted = MIN(MAX(times.submitted, times.queued), times.start);
	device_journal_add_operation(journal_of(log), issue->command, issue->call, times);
}

/* One without a call was issued in a pause, or its call has been counted as lost. */
static void add_completion(struct device_log *log, struct news *news)
{
	struct agent_completion done;
	if (!take_news_struct(&news->words, &done, sizeof(done)))
		return;
	struct map *half = map_get(&log->issues, done.key) ? &log->issues : &log->older_issues;
	struct issue *known = map_get_pointer(half, done.key);
	if (!known)
		return;
	struct issue issue = *known;
	if (known->command.queue) {
		map_remove(half, done.key);
		free(known);
	} else {
		describe(log, &done.work, &issue);
		log->newest_done = MAX(log->newest_done, issue.call.start);
	}
	if (issue.command.queue)
		write_operation(log, &issue, &done);
}

static void add_problem(struct device_log *log, struct news *news)
{
	uint64_t code = take_u64(&news->words);
	AUTO_FREE char *text =
		must_format("%s (error %" PRIu64 ")", take_news_text(&news->words), code);
	house_note_untraced(log->guest->house, 0, 0, code ? text : take_news_text(&news->words));
}

void device_log_add(struct device_log *log, struct news *news)
{
	if (news->kind == NEWS_DEVICE_CALL)
		add_call(log, news);
	else if (news->kind == NEWS_DEVICE_DONE)
		add_completion(log, news);
	else if (news->kind == NEWS_DEVICE_PROBLEM)
		add_problem(log, news);
}

void device_log_finish(struct device_log *log)
{
	give_up_on(log, &log->older_issues);
	give_up_on(log, &log->issues);
	vector_each(stack, &log->stacks)
		told_stack_deinit(stack);
	vector_free(&log->stacks);
	interner_deinit(&log->queue_keys);
	vector_free(&log->queues);
	map_deinit(&log->clock_by_device);
}
