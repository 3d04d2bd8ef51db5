/* The agent's way to its collector. The child of a fork makes its own, when it first needs one. */
#pragma once

#include <sys/uio.h>

#include "agent/system.h"
#include "model/agent_protocol.h"

struct link {
	_Alignas(LARGEST_PAGE) uint32_t id; /* 0 unless it is open */
	uint32_t state, pid;
	enum agent_job job;
	uint64_t allocation_interval;
	struct agent_memory *memory;
	/* The heartbeat and the tail, plus 1, at which waiting for the collector was in vain. */
	uint64_t unanswered_at, stuck_at;
};

OURS struct link agent_link;

/* Takes the keys from a program's environment, which may be NULL. */
void link_read_keys(char *const *environment);
/* Returns whether it is open. */
bool link_open(void);

struct question {
	struct agent_message message; /* the answer replaces it */
	struct iovec parts[5];	      /* sent after it */
	struct iovec answer;	      /* for what follows the answer; its length is set */
	int file;		      /* that came with it, or -1; the caller closes it */
};

/* Waits for the answer, but only so long. */
bool link_ask(struct question *question);

/* A record is `words` and then `rest`. One that is lost is counted. */
bool link_tell(struct agent_header header, const void *words, struct bytes rest);

static inline enum agent_loss loss_of_news(enum agent_news news)
{
	return news >= NEWS_DEVICE_CALL	 ? LOSS_OF_OPERATIONS
	       : news >= NEWS_ALLOCATION ? LOSS_OF_ALLOCATIONS
					 : LOSS_OF_ANNOTATIONS;
}

static inline void link_count_loss(enum agent_loss loss)
{
	SHARED_ADD(agent_link.memory->losses[loss], 1);
}

static inline bool link_is_paused(void)
{
	return __atomic_load_n(&agent_link.memory->is_paused, __ATOMIC_RELAXED);
}

static inline bool link_is_closed(void)
{
	return __atomic_load_n(&agent_link.memory->is_closed, __ATOMIC_RELAXED);
}
