/* Follows the weight in a given place among the heaviest, while more come. */
#pragma once

#include "base/vector.h"

typedef VECTOR(uint64_t) weight_list;

struct weight_floor {
	size_t place;	/* from 1; with 0 it never rises */
	uint64_t least; /* the weight in that place is no less */
	weight_list heavier;
};

void weight_floor_deinit(struct weight_floor *floor);
/* Brings `least` up to date, which adding does only now and then. */
void weight_floor_raise(struct weight_floor *floor);

static inline void weight_floor_add(struct weight_floor *floor, uint64_t weight)
{
	if (weight <= floor->least || !floor->place)
		return;
	vector_push(&floor->heavier, weight);
	if (floor->heavier.count / 2 >= floor->place)
		weight_floor_raise(floor);
}
