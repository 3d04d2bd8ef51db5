/*
 * devices/ hears what a program gives a GPU or an FPGA to do. A driver loads the agent and calls
 * it, so unlike the rest this code runs only once libc has started, and in no signal handler.
 */
#pragma once

#include "agent/names.h"
#include "agent/unwinding/stacks.h"

/* NULL while there is nothing to tell. */
struct agent_thread *devices_listening_thread(void);
void devices_tell_call(struct agent_thread *thread, const struct caller *caller,
		       struct agent_device_call call);
void devices_tell_completion(struct agent_completion completion);
/* A sentence without its full stop. */
void devices_tell_problem(const char *problem, uint64_t code);
