/*
 * Turns looks at a thread into samples and waits. Its CPU time is the system's own count, which the
 * samples share; a thread that is off the CPU is not looked at until that count grows.
 */
#pragma once

#include "model/plan.h"
#include "windows/process.h"

struct pending_sample {
	uint64_t time;
	stack_id stack;
};

struct live_thread {
	struct thread record;
	struct live_process *process;
	HANDLE handle;
	uint64_t cpu_time, grown_at;
	uint64_t owed;	 /* of that, and in no sample yet */
	uint64_t unseen; /* of that, since the last look */
	VECTOR(struct pending_sample) pending;
	enum journal_series absence; /* JOURNAL_CPU_TIME while it runs */
	struct event away;
};

/* How threads' CPU time is read. */
struct cpu_clock {
	double cycles_per_ns; /* 0 where cycles are not counted */
	uint64_t resolution;
};

struct cpu_clock cpu_clock_measure(void);

/* NULL if it has ended. One that `was_there` owes nothing for its past. */
struct live_thread *thread_open(struct live_process *process, uint32_t tid, bool was_there,
				const struct cpu_clock *clock);
/* Returns false once it has ended. */
bool thread_look(struct live_thread *thread, const struct plan *plan,
		 const struct cpu_clock *clock);
/* Writes the wait that it is in, so far. */
void thread_flush(struct live_thread *thread, uint64_t now);
void thread_update_name(struct live_thread *thread);
/* At either end of a pause. */
void thread_start_afresh(struct live_thread *thread, const struct cpu_clock *clock);
void thread_close(struct live_thread *thread, bool has_ended);
