#include "windows/thread.h"

#include <x86intrin.h>

#include "base/clock.h"
#include "base/text.h"
#include "windows/walker.h"

enum {
	/* Being suspended and resumed takes a thread some cycles, too. */
	IDLE_NOISE = 50000,
	/* Time that no look saw goes to the next sample, up to so much. */
	LONGEST_CARRY = 50 * NS_PER_MS,
	TICK = 16 * NS_PER_MS,
	NS_PER_FILE_TIME = 100,
};

struct cpu_clock cpu_clock_measure(void)
{
	enum {
		TRIAL_MS = 20
	};
	if (!QueryThreadCycleTime(GetCurrentThread(), &(ULONG64){0}))
		return (struct cpu_clock){0, TICK};
	uint64_t start = clock_now(), cycles = __rdtsc();
	Sleep(TRIAL_MS);
	return (struct cpu_clock){(double)(__rdtsc() - cycles) / (double)(clock_now() - start)};
}

static uint64_t cpu_time_of(HANDLE thread, const struct cpu_clock *clock)
{
	ULONG64 cycles = 0, times[4] = {0};
	if (clock->cycles_per_ns > 0 && QueryThreadCycleTime(thread, &cycles))
		return (uint64_t)((double)cycles / clock->cycles_per_ns);
	FILETIME *parts = (FILETIME *)times;
	GetThreadTimes(thread, &parts[0], &parts[1], &parts[2], &parts[3]);
	return (times[2] + times[3]) * NS_PER_FILE_TIME;
}

static void announce(const struct live_thread *thread)
{
	recorder_write(thread->process->recorder,
		       (struct record){RECORD_THREAD, .thread = thread->record});
}

void thread_update_name(struct live_thread *thread)
{
	HRESULT(WINAPI * describe)
	(HANDLE, wchar_t **) = find_function("kernel32.dll", "GetThreadDescription");
	wchar_t *wide = NULL;
	AUTO(arena) struct arena arena = {0};
	if (!describe || FAILED(describe(thread->handle, &wide)))
		return;
	const char *name = text_of_wide(&arena, wide, -1);
	LocalFree(wide);
	if (!*name || text_equal(name, thread->record.name))
		return;
	const struct runtime *runtime = thread->process->runtime;
	thread->record.name = arena_strdup(&thread->process->arena, name);
	thread->record.role = runtime ? runtime->ops->role_of(name) : THREAD_OF_APPLICATION;
	announce(thread);
}

struct live_thread *thread_open(struct live_process *process, uint32_t tid, bool was_there,
				const struct cpu_clock *clock)
{
	HANDLE handle = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT |
					   THREAD_QUERY_INFORMATION | SYNCHRONIZE,
				   false, tid);
	/* Its id may have gone to a thread of another process. */
	if (!handle || GetProcessIdOfThread(handle) != process->record.pid ||
	    WaitForSingleObject(handle, 0) == WAIT_OBJECT_0) {
		close_handle(&handle);
		return NULL;
	}
	struct live_thread *thread = must_calloc(1, sizeof(*thread));
	*thread = (struct live_thread){{++process->recorder->threads, process->record.id, tid,
					process->record.name, clock_now()},
				       process,
				       handle,
				       was_there ? cpu_time_of(handle, clock) : 0,
				       clock_now()};
	announce(thread);
	thread_update_name(thread);
	return thread;
}

static void add_sample(struct live_thread *thread, struct pending_sample sample, uint64_t weight)
{
	thread->owed -= weight;
	if (weight)
		journal_add_event(&thread->process->recorder->journal, JOURNAL_CPU_TIME,
				  (struct event){sample.time, .value = weight,
						 .stack = sample.stack,
						 .thread = thread->record.id});
}

/* A coarse clock tells only later what some samples have stood for. */
static void settle(struct live_thread *thread, uint64_t heaviest, uint64_t most_carried)
{
	uint64_t share =
		thread->pending.count ? MIN(thread->owed / thread->pending.count, heaviest) : 0;
	vector_each(sample, &thread->pending)
		add_sample(thread, *sample, share);
	thread->pending.count = 0;
	if (thread->owed > most_carried)
		add_sample(thread,
			   (struct pending_sample){
				   clock_now(),
				   recorder_truncation(thread->process->recorder, WALK_UNSEEN)},
			   thread->owed);
}

static void write_absence(struct live_thread *thread, uint64_t end, uint32_t flags)
{
	struct event event = thread->away;
	if (thread->absence == JOURNAL_CPU_TIME || end <= event.time)
		return;
	event.value = event.duration = end - event.time;
	event.flags |= flags;
	journal_add_event(&thread->process->recorder->journal, thread->absence, event);
	thread->away.time = end;
	thread->away.flags = EVENT_CONTINUED;
}

void thread_flush(struct live_thread *thread, uint64_t now)
{
	write_absence(thread, now, EVENT_UNFINISHED);
}

/* SYNC_OTHER for one that may as well be working. */
static enum sync_kind kind_of_call(const char *call)
{
	static const struct {
		const char *start;
		enum sync_kind kind;
	} calls[] = {{"DelayExecution", SYNC_SLEEP},	{"WaitForAlertByThreadId", SYNC_FUTEX},
		     {"WaitForKeyedEvent", SYNC_FUTEX}, {"WaitForWorkVia", SYNC_WORK_QUEUE},
		     {"WaitFor", SYNC_WAIT_HANDLE},	{"SignalAndWait", SYNC_WAIT_HANDLE},
		     {"RemoveIoCompletion", SYNC_POLL}, {"UserGetMessage", SYNC_POLL},
		     {"UserWaitMessage", SYNC_POLL},	{"UserMsgWait", SYNC_POLL}};
	array_each(known, calls)
		if (text_starts_with(call ?: "", known->start))
			return known->kind;
	return SYNC_OTHER;
}

static void take_sighting(struct live_thread *thread, struct sighting sighting, uint64_t now,
			  bool is_stalled)
{
	enum sync_kind kind = kind_of_call(sighting.system_call);
	bool is_waiting = kind != SYNC_OTHER || (sighting.system_call && is_stalled);
	enum journal_series absence = is_waiting   ? JOURNAL_WAIT_TIME
				      : is_stalled ? JOURNAL_PREEMPTED_TIME
						   : JOURNAL_CPU_TIME;
	write_absence(thread, now - MIN(thread->unseen, now), 0);
	thread->unseen = 0;
	thread->absence = absence;
	thread->away = (struct event){now, .thread = thread->record.id, .stack = sighting.stack};
	if (absence == JOURNAL_CPU_TIME)
		vector_push(&thread->pending, (struct pending_sample){now, sighting.stack});
	if (is_waiting)
		thread->away.subject = recorder_intern_subject(
			thread->process->recorder,
			(struct subject){0, SUBJECT_SYNC_OBJECT,
					 .sync_kind =
						 kind
							 ?: strstr(sighting.system_call, "File")
							    ? SYNC_FILE
							    : SYNC_OTHER});
}

bool thread_look(struct live_thread *thread, const struct plan *plan, const struct cpu_clock *clock)
{
	uint64_t now = clock_now(),
		 cpu_time = MAX(cpu_time_of(thread->handle, clock), thread->cpu_time);
	uint64_t growth = cpu_time - thread->cpu_time;
	thread->cpu_time = cpu_time;
	thread->owed += growth;
	thread->unseen += growth;
	thread->grown_at = growth ? now : thread->grown_at;
	if (WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0)
		return false;
	if (thread->absence != JOURNAL_CPU_TIME && thread->unseen < IDLE_NOISE)
		return true;
	struct sighting sighting = walk_thread(thread->process, thread->handle, plan->stack_limit);
	if (sighting.stack)
		take_sighting(thread, sighting, now,
			      now > thread->grown_at + 2 * clock->resolution);
	if (growth)
		settle(thread, 2 * plan->interval + LONGEST_CARRY, plan->interval + LONGEST_CARRY);
	return true;
}

static void wind_up(struct live_thread *thread, uint32_t flags)
{
	write_absence(thread, clock_now(), flags);
	settle(thread, LONGEST_CARRY, 0);
	thread->absence = JOURNAL_CPU_TIME;
}

void thread_start_afresh(struct live_thread *thread, const struct cpu_clock *clock)
{
	wind_up(thread, EVENT_UNFINISHED);
	thread->cpu_time = cpu_time_of(thread->handle, clock);
	thread->grown_at = clock_now();
}

void thread_close(struct live_thread *thread, bool has_ended)
{
	wind_up(thread, has_ended ? 0 : EVENT_UNFINISHED);
	thread->record.end_time = has_ended ? clock_now() : 0;
	announce(thread);
	close_handle(&thread->handle);
	vector_free(&thread->pending);
	free(thread);
}
