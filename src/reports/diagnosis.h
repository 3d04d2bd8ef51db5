/* What `attune doctor` prints. */
#pragma once

#include <stdio.h>

#include "model/ability.h"
#include "model/facts.h"

/* Its texts are valid UTF-8. The abilities of the best engine come first. */
struct diagnosis {
	const struct fact *facts; /* by key */
	const struct ability *abilities;
	size_t count;
};

void diagnosis_write_text(FILE *out, const struct diagnosis *diagnosis);
void diagnosis_write_json(FILE *out, const struct diagnosis *diagnosis);
