/* Adds to a store. A failure shows at the next commit, and leaves the commit before it standing. */
#pragma once

#include "model/facts.h"
#include "model/names.h"
#include "model/records.h"
#include "store/store.h"

/* These replace a row that has the same key or id. */
void store_put_fact(struct store *store, const struct fact *fact);
void store_put_process(struct store *store, const struct process *process);
void store_put_thread(struct store *store, const struct thread *thread);
void store_put_object(struct store *store, const struct code_object *object);
void store_put_series(struct store *store, const struct series *series);

void store_put_frame(struct store *store, frame_id id, const struct frame *frame);
/* Takes the next stack id. */
void store_put_stack(struct store *store, const struct stack *stack);
void store_put_subject(struct store *store, const struct subject *subject);
void store_put_event(struct store *store, const struct event *event);

void store_put_symbol_status(struct store *store, object_id object, struct symbol_status status);
void store_put_names(struct store *store, object_id object, const struct named_frame *frame);
void store_put_code(struct store *store, object_id object, const struct code_range *ranges,
		    size_t count);
/* A text that is there stays, unless it is newer than its code and this one is not. */
void store_put_source(struct store *store, const struct source_text *source);
/* Makes way for better ones. It must come before anything else is put for that object. */
void store_forget_names_and_code(struct store *store, object_id object);

/* Whole chunks only, so some earlier events stay. */
void store_drop_events_before(struct store *store, uint64_t instant);
/* In bytes. */
uint64_t store_size(struct store *store);

/*
 * With `must_finish` it waits for the file's readers, and writes the checksum. Without, it removes
 * that, and if the file is being read, everything waits for the next commit.
 */
MUST_CHECK struct error *store_commit(struct store *store, bool must_finish);
