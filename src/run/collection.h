/*
 * run/ takes one collection from its plan to its result, and opens results. It prints nothing: an
 * observer is told how things go.
 */
#pragma once

#include "analyses/analysis.h"
#include "ingest/ingest.h"
#include "run/control.h"
#include "run/result_folder.h"
#include "run/signals.h"
#include "targets/target.h"

struct observer {
	void *context;
	/* Several times a second, and with NULL before attune is suspended or done. */
	void (*progress)(void *context, const struct progress *progress);
	/* The result can no longer be written. The program runs on, and is waited for. */
	void (*store_failed)(void *context, const struct error *error);
	void (*started)(void *context, const char *folder); /* may be NULL */
};

struct collection_request {
	const struct analysis *analysis;
	struct plan plan;
	struct target_address address;
	struct rank rank;
	const char *folder;  /* NULL for the next free one */
	uint64_t data_limit; /* bytes; 0 for none */
	uint64_t time_kept;  /* nanoseconds; 0 for all */
	struct symbol_search search;
	struct observer observer;
};

/* A zeroed one is ready to run. */
struct collection {
	/* The outcome. */
	struct new_result result;
	int exit_status; /* the program's, as a shell gives it */
	bool store_has_failed, naming_was_skipped;

	const struct collection_request *request;
	struct arena arena;
	struct signal_watch signals;
	struct target target;
	struct store *store;
	struct ingest ingest;
	uint64_t next_commit, next_progress, stop_deadline;
	int ending_signal;
	int control;			       /* a socket, or -1 */
	VECTOR(struct control_caller) callers; /* who waits for the collector to obey, in order */
	bool is_full, is_stopping;
};

/* It changes this process's signal handling and limits, once the program has inherited them. */
MUST_CHECK struct error *collection_run(struct collection *collection,
					const struct collection_request *request);
/* Can take a while, so whatever the user waits for comes first. */
void collection_deinit(struct collection *collection);
