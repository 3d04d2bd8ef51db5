/* A result at a glance: its headline figures, findings, top functions and shortcomings. */
#pragma once

#include "analyses/analysis.h"
#include "analyses/missing_symbols.h"
#include "analyses/quality.h"
#include "query/concurrency.h"
#include "query/marks.h"

/* The keys are part of the interface. A figure that a result does not have is left out. */
struct figure {
	const char *key;
	enum column_type type;
	union cell value;
	const char *event; /* its title, if it is an event that tells something by itself */
};

struct summary {
	VECTOR(struct figure) figures;
	struct findings findings;
	struct table top, top_waits, top_subjects, top_tasks, top_ranks, top_regions,
		pipeline;		/* all but the first may be empty */
	struct concurrency concurrency; /* zeroed if it cannot be told */
	mark_list marks;
	text_list notes;
	module_without_symbols_list modules;
	const char *next_command; /* NULL if there is nothing to look at */
	struct arena arena;
};

/* `folder` is where the user has the result, for the commands that the summary suggests. */
MUST_CHECK struct error *summary_init(struct summary *summary, const struct selection *selection,
				      const char *folder);
void summary_deinit(struct summary *summary);
/* NULL if it is left out. */
const union cell *summary_figure(const struct summary *summary, const char *key);

struct named_table {
	const char *key; /* NULL past the last */
	const struct table *table;
};

/* The lists that follow the top functions. One without columns is left out. */
struct named_table summary_list_at(const struct summary *summary, size_t index);
