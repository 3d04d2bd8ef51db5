/* What a program says of itself, through ITT or our own API. A `time` of 0 is now. */
#pragma once

#include "agent/names.h"
#include "model/sync_kind.h"

void annotate_task_begin(struct name *name, uint64_t time);
void annotate_task_end(uint64_t time);
/* A span's `key` is not 0, and no other that is open has it. */
void annotate_span_begin(enum span_kind kind, uint64_t key, struct name *name, uint64_t time);
void annotate_span_end(uint64_t key, uint64_t time);
void annotate_mark(struct name *name, uint64_t time);
void annotate_counter(struct name *name, enum number_type type, uint64_t bits, uint64_t time);
/* For the span `key`, or else the thread's innermost task. A number takes up a word. */
void annotate_metadata(uint64_t key, struct name *name, enum number_type type, struct bytes value);
void annotate_thread(struct name *name);
/* NULL forgets it. */
void annotate_sync_object(uintptr_t address, enum sync_kind kind, struct name *name);
void annotate_wait_begin(uintptr_t address);
void annotate_wait_end(uintptr_t address);
/* ASK_PAUSE, ASK_RESUME or ASK_DETACH. It has taken effect when this returns. */
void annotate_control(enum agent_question what);

void tasks_carry_over_fork(struct agent_thread *thread);
