/* Follows the recipe of the current thread. */
#pragma once

#include "engines/bpf/stack_copy.bpf.h"

/* By tid, in our namespace. The collector reads the waits of further threads itself, and later. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1 << 12);
	__type(key, uint32_t);
	__type(value, struct recipe);
} recipes SEC(".maps");

struct cooking {
	const struct recipe *recipe;
	struct readings *readings;
};

static long take_step(uint32_t index, struct cooking *cooking)
{
	uint64_t number = (uint64_t)index + 1;
	barrier_var(number);
	if (number >= RECIPE_VALUES || number >= cooking->recipe->count)
		return 1;
	const struct read_step *step = &cooking->recipe->steps[number];
	uint64_t from = step->from, size = step->size;
	barrier_var(from);
	barrier_var(size);
	if (from >= RECIPE_VALUES || size > sizeof(uint64_t))
		return 1;
	uint64_t *values = cooking->readings->values;
	uint64_t address =
		pointer_address(&cooking->recipe->forms[step->form % RECIPE_FORMS], values[from]);
	if (address)
		bpf_probe_read_user(&values[number], size, (const void *)(address + step->offset));
	return 0;
}

static ALWAYS_INLINE void follow_recipe(uint32_t tid, struct readings *readings)
{
	struct cooking cooking = {bpf_map_lookup_elem(&recipes, &tid), readings};
	__builtin_memset(readings, 0, sizeof(*readings));
	if (!cooking.recipe)
		return;
	readings->values[0] = cooking.recipe->seed;
	bpf_loop(RECIPE_VALUES, take_step, &cooking, 0);
}
