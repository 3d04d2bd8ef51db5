/* What works on a machine, as its collector finds by trying. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"
#include "model/ability.h"
#include "model/facts.h"
#include "targets/address.h"

/* A zeroed one is ready to run. */
struct examination {
	VECTOR(struct ability) abilities;
	struct fact facts[FACT_COUNT];
	struct arena arena;
};

MUST_CHECK struct error *examination_run(struct examination *examination,
					 struct target_address address);
void examination_deinit(struct examination *examination);
