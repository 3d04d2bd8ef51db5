/* Serves the agents of all processes that a launched program starts. Zeroed, it has none. */
#pragma once

#include "collector/agents/door.h"
#include "collector/agents/stay.h"
#include "collector/agents/strays.h"
#include "collector/agents/unwind_help.h"
#include "collector/launch.h"

struct hub_owner {
	void *context;
	void (*drain_engine)(void *context);
	/* For ASK_PAUSE, ASK_RESUME and ASK_DETACH. */
	void (*obey)(void *context, enum agent_question question);
};

struct hub {
	struct door door;
	struct hub_owner owner;
	struct guest_house house;
	VECTOR(struct stay *) stays;
	uint32_t guests_seen;
	bool has_heard_root;
	const struct launch *launch;
	struct patcher patcher;
	struct probe_accounts probes;
	struct unwind_help unwind_help;
	struct strays strays;
	uint64_t next_round, next_search;
	uint64_t written_level; /* of the bytes that are held */
};

/* Before the program is prepared. It borrows the plan and the recorder, which may be set up later.
 */
MUST_CHECK struct error *hub_open(struct hub *hub, const struct plan *plan,
				  struct recorder *recorder, struct hub_owner owner);
/* Lets the program start, and borrows its launch. */
MUST_CHECK struct error *hub_release(struct hub *hub, struct launch *launch, uint64_t start_time);
void hub_deinit(struct hub *hub);

/* Readable when hub_serve has work; -1 if it never will. */
static inline int hub_wakeup(const struct hub *hub)
{
	return hub->door.is_open ? hub->door.wakeup : -1;
}

/* Answers the questions that are waiting. */
void hub_serve(struct hub *hub);
/* After a drain of the engine. Returns when it wants the next. */
uint64_t hub_update(struct hub *hub);
void hub_set_paused(struct hub *hub, bool is_paused);
void hub_write_progress(const struct hub *hub);
/* After the last drain. Agents that live on fall silent. */
void hub_finish(struct hub *hub);
