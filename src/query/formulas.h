/* Arithmetic on named values, a line each: "VERB KEY = EXPRESSION". See docs/formats.md. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "base/vector.h"

struct formula_step {
	char code; /* an operator, < and > for min and max, # for `number` or $ for `name` */
	uint32_t name;
	double number;
};

struct formula {
	uint32_t name;
	bool is_share;	   /* so it is kept between 0 and 1 */
	size_t first, end; /* of its operations, which are in postfix order */
};

/* A zeroed set is empty. A name that no formula defines is an input. */
struct formulas {
	struct interner names;
	VECTOR(struct formula) list;
	VECTOR(struct formula_step) operations;
};

MUST_CHECK struct error *formulas_add(struct formulas *formulas, const char *lines);
void formulas_deinit(struct formulas *formulas);

/* `values` is by name, and has the inputs. What divides by 0, or uses a NAN, is NAN. */
void formulas_evaluate(const struct formulas *formulas, double *values);
/* `marks` is by name. Marks each formula that uses a marked name. */
void formulas_spread(const struct formulas *formulas, bool *marks);

static inline size_t formulas_name_count(const struct formulas *formulas)
{
	return formulas->names.keys.count + 1;
}
