/* What stands out among the instances of a task, under any analysis. */
#pragma once

#include "analyses/analysis.h"
#include "query/task_views.h"

void find_uneven_tasks(const struct selection *selection, const struct durations_list *list,
		       struct findings *findings);
