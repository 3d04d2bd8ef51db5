/* All that the collector keeps for one guest, from its hello to its end. */
#pragma once

#include "collector/agents/annotation_log.h"
#include "collector/agents/call_log.h"
#include "collector/agents/counter_log.h"
#include "collector/agents/device_log.h"
#include "collector/agents/heap_log.h"
#include "collector/agents/jit_list.h"

struct stay {
	struct guest guest;
	struct annotation_log annotations;
	struct counter_log counters;
	struct jit_list methods;
	struct call_log calls;
	struct heap_log heap;
	struct device_log devices;
	uint64_t next_flush;
};

/* Once its guest is there. */
void stay_begin(struct stay *stay, const struct patcher *patcher);
void stay_read(struct stay *stay);
/* Writes the sums that it holds. */
void stay_flush(struct stay *stay, struct probe_accounts *accounts);
/* `has_left` is false if the collection ends first. */
void stay_end(struct stay *stay, struct probe_accounts *accounts, bool has_left);
