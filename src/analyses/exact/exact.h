/* The analyses that count from inside the program, and take no samples. */
#pragma once

#include "analyses/analysis.h"

extern const struct analysis call_graph_analysis, consumption_analysis;

/* What bears on the numbers that agents give, under any analysis. */
void quality_note_agents(const struct selection *selection, struct arena *arena, text_list *notes);
