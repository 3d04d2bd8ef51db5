/*
 * Reads that a runtime asks an engine to make at the instant at which a thread blocks, since what
 * they find will not last. The BPF program compiles this too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"

enum {
	RECIPE_VALUES = 20,
	RECIPE_FORMS = 4
};

/* How a stored pointer gives an address. A zeroed form takes it as it is. */
struct pointer_form {
	uint64_t base, tag_bits;
	uint32_t shift;
	uint32_t colour_bits; /* the address starts above the lowest of these that is set */
};

/* Reads at an offset from where an earlier value points. A null pointer or a failure gives 0. */
struct read_step {
	int32_t offset;
	uint8_t from, form, size;
};

/* Value 0 is the seed, and each other is read by the step of its number. */
struct recipe {
	uint64_t seed;
	uint64_t count; /* of values */
	struct pointer_form forms[RECIPE_FORMS];
	struct read_step steps[RECIPE_VALUES];
};

struct readings {
	uint64_t values[RECIPE_VALUES]; /* all 0 if the thread has no recipe */
};

static ALWAYS_INLINE uint64_t pointer_address(const struct pointer_form *form, uint64_t pointer)
{
	uint64_t colour = pointer & form->colour_bits;
	pointer &= ~form->tag_bits;
	if (colour)
		pointer /= (colour & -colour) * 2;
	return pointer ? form->base + (pointer << form->shift) : 0;
}

/* `read` gives a number of `size` bytes, or 0. */
static inline void recipe_follow(const struct recipe *recipe,
				 uint64_t (*read)(void *context, uint64_t address, uint32_t size),
				 void *context, struct readings *readings)
{
	*readings = (struct readings){{recipe->seed}};
	for (uint64_t i = 1; i < recipe->count; i++) {
		struct read_step step = recipe->steps[i];
		uint64_t address =
			pointer_address(&recipe->forms[step.form], readings->values[step.from]);
		readings->values[i] = address ? read(context, address + step.offset, step.size) : 0;
	}
}
