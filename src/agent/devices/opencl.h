/* The agent as a layer of OpenCL's loader. Each hook passes its call on, and returns what that did.
 */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include "agent/devices/devices.h"

/* The layer below, or the driver. */
OURS cl_icd_dispatch opencl;

/* An old loader or driver lacks some entries, and then so do we. */
#define OPENCL_HOOK(table, entry, hook) ((table)->entry = (table)->entry ? (hook) : NULL)

void opencl_hook_queues(cl_icd_dispatch *table);
void opencl_hook_commands(cl_icd_dispatch *table);

/* `queue` is one that the driver has accepted. */
struct agent_queue opencl_describe_queue(const struct agent_thread *thread, cl_command_queue queue);
/* NULL if it has none, or is no event. */
cl_command_queue opencl_queue_of_event(cl_event event);

/* Tells of the event's times once it is complete. */
void opencl_follow_event(cl_event event, uint64_t key);

/* As each of OpenCL's queries does. */
static inline cl_int opencl_answer(struct bytes answer, size_t room, void *out, size_t *size)
{
	if (out && room < answer.size)
		return CL_INVALID_VALUE;
	if (out)
		memcpy(out, answer.data, answer.size);
	if (size)
		*size = answer.size;
	return CL_SUCCESS;
}
