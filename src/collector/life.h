/* How far the accounts of a thread's time have got. Only a plan with waits uses them. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "engines/engine.h"
#include "model/records.h"

/* What a sighting told of a thread that was off the CPU. */
struct sighted {
	uint64_t time; /* 0 if there has been none */
	stack_id stack;
	subject_id subject;
	uint32_t holder_tid;
	bool is_of_wait;
	enum sync_kind managed_kind; /* SYNC_OTHER unless a runtime has named the wait */
};

/* A zeroed life is not being accounted. */
struct life {
	uint64_t since;
	enum thread_state state;
	bool is_presumed; /* no switch has been heard of since the accounts began */
	bool is_ours;
	uint32_t cpu;

	uint64_t uncharged;		       /* running time that is in no sample yet */
	stack_id running_stack, sampled_stack; /* the latest seen at all, and by a sample */

	/* Where it was first seen after a waiter found that it holds a mutex. */
	uint64_t sought_until;
	stack_id holding_stack;
	uint64_t holding_time;

	/* Of the wait that is going on. */
	uint64_t wait_start;
	uint32_t flags; /* enum event_flag */
	bool has_site, is_probed;
	struct wait_site site;
	struct sighted sighted;
	uint32_t blocker_tid;	       /* for the search for deadlocks */
	subject_id deadlocked_monitor; /* it outlasts the wait, as the runtime wakes a thread to
					  look again */
	uint64_t waker_time;
	stack_id waker_stack;

	struct map precedents;
	VECTOR(struct event) unexplained;
};
