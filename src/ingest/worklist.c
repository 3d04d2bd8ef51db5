#include "ingest/worklist.h"

/* Bytes of code that an event earns the function that it is in, and each of the nearest callers. */
enum {
	LEAF_ALLOWANCE = 512,
	CALLER_ALLOWANCE = 16,
	CALLERS_REWARDED = 256,
	MOST_ALLOWANCE = 1 << 29
};

static void enlist(struct worklist *list, uint32_t number, uint32_t allowance)
{
	struct listed_frame *frame = &list->frames.items[number - 1];
	if (!frame->is_waiting)
		vector_push(&list->waiting, number);
	frame->is_waiting = true;
	frame->allowance += frame->allowance < MOST_ALLOWANCE ? allowance : 0;
}

void worklist_add_frame(struct worklist *list, frame_id id, struct frame frame)
{
	vector_push(&list->frames, (struct listed_frame){frame, id, .needs_name = true});
	enlist(list, list->frames.count, 0);
}

void worklist_add_stack(struct worklist *list, struct stack stack)
{
	const struct listed_frame *frame = vector_floor(&list->frames, id, stack.frame);
	stack.frame = frame && frame->id == stack.frame ? frame - list->frames.items + 1 : 0;
	if (list->most_stacks && list->stack_count >= list->most_stacks)
		list->stacks.items[list->stack_count % list->most_stacks] = stack;
	else
		vector_push(&list->stacks, stack);
	list->stack_count++;
}

void worklist_add_event(struct worklist *list, const struct event *event)
{
	stack_id id = event->stack;
	stack_id forgotten = list->stack_count - list->stacks.count;
	for (size_t depth = 0; id > forgotten && depth <= CALLERS_REWARDED; depth++) {
		struct stack stack =
			list->stacks.items[forgotten ? (id - 1) % list->most_stacks : id - 1];
		if (stack.frame)
			enlist(list, stack.frame, depth ? CALLER_ALLOWANCE : LEAF_ALLOWANCE);
		id = stack.callers;
	}
}

void worklist_submit(struct worklist *list, struct namer *namer)
{
	vector_each(number, &list->waiting) {
		struct listed_frame *frame = &list->frames.items[*number - 1];
		namer_add_frame(namer, frame->needs_name ? frame->id : 0, frame->frame,
				frame->allowance);
		*frame = (struct listed_frame){frame->frame, frame->id};
	}
	list->waiting.count = 0;
	namer_submit(namer);
}

void worklist_deinit(struct worklist *list)
{
	vector_free(&list->frames);
	vector_free(&list->stacks);
	vector_free(&list->waiting);
}
