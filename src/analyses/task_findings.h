/* What stands out among the instances of a task, under any analysis. */
#pragma once

#include "analyses/study.h"
#include "query/task_views.h"

void find_uneven_tasks(const struct study *study, const struct durations_list *list);
