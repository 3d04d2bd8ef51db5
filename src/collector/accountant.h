/*
 * Splits each thread's life into running, waiting and preempted time. Every instant goes into one
 * event: a sample weighs the running time since the sample before, so the three add up.
 */
#pragma once

#include "collector/sync_objects.h"
#include "collector/unwinder.h"

/* It borrows all that it points to. */
struct accountant {
	const struct engine *engine;
	struct journal *journal;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct sync_objects sync_objects;
	uint64_t resumed_at; /* 0 while paused */
};

void accountant_init(struct accountant *accountant, const struct engine *engine,
		     struct journal *journal, struct tasks *tasks, struct unwinder *unwinder);
void accountant_deinit(struct accountant *accountant);

/* It starts out paused. Before a pause, the engine must have been drained. */
void accountant_set_paused(struct accountant *accountant, bool is_paused, uint64_t now);
/* Applies the news to the tasks. */
void accountant_hear_of_task(struct accountant *accountant, const struct task_news *news);
void accountant_hear_of_switch(struct accountant *accountant, const struct switch_news *news);
void accountant_hear_of_sighting(struct accountant *accountant, const struct sighting *sighting);
void accountant_hear_of_sample(struct accountant *accountant, const struct snapshot *snapshot);
/* Writes out all that threads have waited before `until`. */
void accountant_flush(struct accountant *accountant, uint64_t until);
