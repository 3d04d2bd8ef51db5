/* What the namer has yet to hear of: new frames, and how much code their samples have earned. */
#pragma once

#include "base/ids.h"
#include "ingest/namer.h"

struct listed_frame {
	struct frame frame;
	frame_id id;
	uint32_t allowance : 30, needs_name : 1, is_waiting : 1;
};

/*
 * A zeroed list is empty. Frames and stacks are added in the order of their ids. In here a frame
 * goes by its index + 1, or by 0 if it has not been added.
 */
struct worklist {
	VECTOR(struct listed_frame) frames;
	VECTOR(struct stack) stacks;	   /* a ring, once it has `most_stacks` */
	stack_id stack_count, most_stacks; /* 0 keeps all; older ones earn no more code */
	id_list waiting;
};

void worklist_add_frame(struct worklist *list, frame_id id, struct frame frame);
void worklist_add_stack(struct worklist *list, struct stack stack);
void worklist_add_event(struct worklist *list, const struct event *event);
void worklist_submit(struct worklist *list, struct namer *namer);
void worklist_deinit(struct worklist *list);
