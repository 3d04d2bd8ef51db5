/* What stands out among the instances of a task, under any analysis. */
#pragma once

#include "analyses/analysis.h"

void find_uneven_tasks(const struct selection *selection, struct findings *findings);
