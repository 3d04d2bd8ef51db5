/* Plans the probes of each file once, and places them for each process that maps it. */
#pragma once

#include "collector/agents/answer.h"
#include "collector/agents/jit_list.h"
#include "collector/agents/patterns.h"
#include "probes/module.h"

struct planned_module {
	struct mapped_object *object;
	struct probed_module probes;
	uint32_t first_id;
	size_t area_size; /* 0 if it has no probe */
};

/* Zeroed but for its house and its patterns' plan, it is ready. */
struct patcher {
	struct guest_house *house;
	struct patterns patterns;
	VECTOR(struct planned_module) modules; /* in order of ids */
	struct map index_by_object;	       /* + 1 */
	uint32_t ids_taken;
	uint64_t traced_functions, untraced_functions;
};

/* `applied` is the list that follows ASK_PATCHES. */
void patcher_answer(struct patcher *patcher, const struct guest *guest, uint32_t tid,
		    struct bytes applied, struct answer *answer);
void patcher_hear_of_failure(const struct patcher *patcher, const struct guest *guest,
			     struct news *news);
/* If calls are traced, it is listed as left out. */
void patcher_hear_of_method(struct patcher *patcher, const struct guest *guest,
			    struct told_method method);
/* 0 if the id is that of no function. */
frame_id patcher_frame(const struct patcher *patcher, uint32_t function);
void patcher_deinit(struct patcher *patcher);
