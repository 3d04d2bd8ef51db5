/* What a thread can wait for. The numbers are stored in results, so new kinds go at the end. */
#pragma once

#define SYNC_KINDS(X)                                             \
	X(OTHER, "other", "Wait")                                 \
	X(MUTEX, "mutex", "Mutex")                                \
	X(RWLOCK, "rwlock", "Read-write lock")                    \
	X(CONDITION, "condition_variable", "Condition variable")  \
	X(SEMAPHORE, "semaphore", "Semaphore")                    \
	X(BARRIER, "barrier", "Barrier")                          \
	X(JOIN, "join", "Join")                                   \
	X(FUTEX, "futex", "Futex")                                \
	X(FILE, "file", "File")                                   \
	X(SOCKET, "socket", "Socket")                             \
	X(PIPE, "pipe", "Pipe")                                   \
	X(POLL, "poll", "Poll")                                   \
	X(SLEEP, "sleep", "Sleep")                                \
	X(CHILD, "child", "Child process")                        \
	X(PAGE_FAULT, "page_fault", "Page fault")                 \
	X(SIGNAL, "signal", "Signal")                             \
	X(STOPPED, "stopped", "Stopped")                          \
	X(UNKNOWN, "unknown", "[not sampled]")                    \
	X(MONITOR, "monitor", "Monitor")                          \
	X(MONITOR_WAIT, "monitor_wait", "Monitor wait")           \
	X(PARK, "park", "Park")                                   \
	X(SAFEPOINT, "safepoint", "Safepoint")                    \
	X(LOCK, "lock", "Lock")                                   \
	X(TASK, "task", "Task")                                   \
	X(PARALLEL_LOOP, "parallel_loop", "Parallel loop")        \
	X(WAIT_HANDLE, "wait_handle", "Wait handle")              \
	X(EVENT, "event", "Event")                                \
	X(WORK_QUEUE, "work_queue", "Wait for work")              \
	X(PROFILER, "profiler", "Sending attune the last events") \
	X(DEVICE, "device", "Device")

enum sync_kind {
#define X(kind, name, title) SYNC_##kind,
	SYNC_KINDS(X)
#undef X
	SYNC_KIND_COUNT
};

static inline const char *sync_kind_name(enum sync_kind kind)
{
	static const char *const names[] = {
#define X(kind, name, title) name,
		SYNC_KINDS(X)
#undef X
	};
	return names[kind];
}

static inline const char *sync_kind_title(enum sync_kind kind)
{
	static const char *const titles[] = {
#define X(kind, name, title) title,
		SYNC_KINDS(X)
#undef X
	};
	return titles[kind];
}

static inline _Bool sync_kind_is_futex(enum sync_kind kind)
{
	return kind >= SYNC_MUTEX && kind <= SYNC_FUTEX;
}

/* Only a thread of the same process ends such a wait. */
static inline _Bool sync_kind_is_within_process(enum sync_kind kind)
{
	return sync_kind_is_futex(kind) ||
	       (kind >= SYNC_MONITOR && kind <= SYNC_WORK_QUEUE && kind != SYNC_SAFEPOINT);
}

static inline _Bool sync_kind_is_lock(enum sync_kind kind)
{
	return kind == SYNC_MUTEX || kind == SYNC_RWLOCK || kind == SYNC_MONITOR ||
	       kind == SYNC_LOCK;
}
