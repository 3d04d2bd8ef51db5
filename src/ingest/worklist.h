/* What the namer has yet to hear of: new frames, and how much code their samples have earned. */
#pragma once

#include "ingest/namer.h"

struct listed_frame {
	struct frame frame;
	uint64_t allowance;
	bool is_wanted, needs_name, is_waiting;
};

/* A zeroed list is empty. Frames and stacks are added in the order of their ids. */
struct worklist {
	VECTOR(struct listed_frame) frames;
	VECTOR(struct stack) stacks;	   /* a ring, once it has `most_stacks` */
	stack_id stack_count, most_stacks; /* 0 keeps all; older ones earn no more code */
	VECTOR(frame_id) waiting;
};

void worklist_add_frame(struct worklist *list, struct frame frame, bool is_wanted);
void worklist_add_stack(struct worklist *list, struct stack stack);
void worklist_add_event(struct worklist *list, const struct event *event);
void worklist_submit(struct worklist *list, struct namer *namer);
void worklist_deinit(struct worklist *list);
