/*
 * Keeps changing the period of the timers on the CPUs, which run by the wall clock. Under a steady
 * period, a thread that sleeps for about a multiple of it is woken by their interrupts, locks into
 * step within some tens of ticks, and from then on works unseen between them. Such a
 * thread shows in the switches of its CPU, and a CPU without many gets a change ten times less
 * often.
 */
#pragma once

#include "engines/perf/feed.h"

struct pace {
	int alarm; /* readable when a change is due; -1 where the timers keep their period */
	uint64_t interval, due, started_at;
	bool is_alarm_set, is_any_restless;
};

MUST_CHECK struct error *pace_start(struct pace *pace, uint64_t interval);
/* Call it after each drain. If it is due, visit the timers that run, and then plan the next. */
bool pace_is_due(const struct pace *pace);
void pace_visit(struct pace *pace, int timer, struct perf_decoder *decoder);
void pace_note_tick(const struct pace *pace, struct perf_decoder *decoder,
		    struct ticked_thread ticked);
void pace_plan_next(struct pace *pace);
