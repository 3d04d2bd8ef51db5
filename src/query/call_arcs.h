/* The selected stacks as a graph of functions, by the leading metric. */
#pragma once

#include "query/tally.h"

/* A recursive function, or call, counts once in a total. */
struct call_arc {
	uint32_t caller, callee; /* the caller is 0 for all calls of a function together */
	struct amount amount;	 /* of the callee */
};

typedef VECTOR(struct call_arc) arc_list;

/* The heaviest first. */
void list_call_arcs(const struct selection *selection, arc_list *arcs);
