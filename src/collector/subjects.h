/* Gives equal subjects one id. A zeroed set is empty. */
#pragma once

#include "base/interner.h"
#include "collector/journal.h"

struct subjects {
	struct interner keys;
	VECTOR(subject_id) ids; /* by key */
};

subject_id subjects_intern(struct subjects *subjects, struct journal *journal,
			   struct subject subject);
void subjects_deinit(struct subjects *subjects);
