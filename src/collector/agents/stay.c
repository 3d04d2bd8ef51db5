#include "collector/agents/stay.h"

#include "base/clock.h"

/* Sums cover ever longer periods, so a result grows only with the logarithm of the run's length. */
enum {
	SHORTEST_PERIOD = 100 * NS_PER_MS,
	PERIODS_OF_CALLS = 4,
	PERIODS_OF_HEAP = 100,
	PERIOD_FOR_EACH_SITE = 40000, /* so that writing takes a small part of the time */
};

static enum agent_job job_of(const struct stay *stay)
{
	return stay->guest.house->plan->agent_job;
}

static bool is_exact(const struct stay *stay)
{
	return plan_is_for_agents(stay->guest.house->plan);
}

static void plan_flush(struct stay *stay, uint64_t now)
{
	uint64_t elapsed = is_exact(stay) ? now - stay->guest.house->start_time : 0;
	stay->next_flush = now + MAX(elapsed / (job_of(stay) == JOB_OF_CALLS ? PERIODS_OF_CALLS
									     : PERIODS_OF_HEAP),
				     (uint64_t)SHORTEST_PERIOD);
}

void stay_begin(struct stay *stay, const struct patcher *patcher)
{
	uint64_t now = clock_now();
	stay->annotations.guest = stay->devices.guest = stay->heap.books.guest = &stay->guest;
	stay->calls = (struct call_log){&stay->guest, patcher, now};
	vector_push(&stay->heap.books.periods, now);
	plan_flush(stay, now);
}

static void hear(void *context, struct news *news)
{
	struct stay *stay = context;
	if (news->kind >= NEWS_BYPASS && news->kind <= NEWS_RESIZED && job_of(stay) == JOB_OF_HEAP)
		heap_log_add(&stay->heap, news);
	else if (news->kind >= NEWS_DEVICE_CALL && job_of(stay) == JOB_OF_DEVICES)
		device_log_add(&stay->devices, news);
	else if (news->kind == NEWS_COUNTER)
		counter_log_add(&stay->counters, &stay->guest, news);
	else if (news->kind == NEWS_PATCH_FAILED)
		patcher_hear_of_failure(stay->calls.patcher, &stay->guest, news);
	else
		annotation_log_add(&stay->annotations, news);
}

static void read_ring(struct stay *stay, bool is_last)
{
	stay->heap.books.now = clock_now();
	guest_read(&stay->guest, is_last, hear, stay);
}

void stay_read(struct stay *stay)
{
	read_ring(stay, false);
}

void stay_flush(struct stay *stay, struct probe_accounts *accounts)
{
	uint64_t now = stay->heap.books.now = clock_now();
	counter_log_flush(&stay->counters, &stay->guest);
	if (is_exact(stay) && !guest_has_left(&stay->guest))
		guest_survey_threads(&stay->guest, false, now);
	if (job_of(stay) == JOB_OF_CALLS)
		call_log_flush(&stay->calls, accounts);
	uint64_t changed_sites = stay->heap.books.changed_sites.count;
	if (job_of(stay) == JOB_OF_HEAP)
		heap_books_flush(&stay->heap.books);
	plan_flush(stay, now);
	stay->next_flush = MAX(stay->next_flush, now + changed_sites * PERIOD_FOR_EACH_SITE);
}

void stay_end(struct stay *stay, struct probe_accounts *accounts, bool has_left)
{
	SHARED_STORE(stay->guest.memory->is_closed, true);
	if (stay->guest.memory->is_confined)
		house_note_untraced(stay->guest.house, 0, 0,
				    "A process put itself under a seccomp filter, which might have "
				    "killed it for talking to attune; what came after that may be "
				    "missing or have truncated stacks, and it could not pause");
	read_ring(stay, true);
	stay_flush(stay, accounts);
	uint64_t now = clock_now();
	annotation_log_finish(&stay->annotations, now);
	heap_log_finish(&stay->heap);
	device_log_finish(&stay->devices);
	if (has_left && is_exact(stay))
		guest_survey_threads(&stay->guest, true, now);
	counter_log_deinit(&stay->counters);
	call_log_deinit(&stay->calls);
	guest_deinit(&stay->guest);
}
