/* Hears from the driver when a command is complete. */
#include "agent/devices/opencl.h"
#include "base/clock.h"

enum {
	PATIENCE_AT_EXIT_MS = 20
};

/* A child of a fork has its parent's count, and none of the threads that would bring it down. */
static uint64_t outstanding;
static uint32_t counting_link;

static void tell_completion(cl_event event, cl_int status, void *key)
{
	struct agent_completion done = {(uintptr_t)key, .noticed = agent_clock()};
	uint64_t *times[] = {&done.queued, &done.submitted, &done.start, &done.end};
	for (cl_uint i = 0; status == CL_COMPLETE && i < ARRAY_SIZE(times); i++)
		opencl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i,
					       sizeof(uint64_t), times[i], NULL);
	devices_tell_completion(done);
	SHARED_ADD(outstanding, -1);
}

void opencl_follow_event(cl_event event, uint64_t key)
{
	SHARED_STORE(counting_link, agent_link.id);
	SHARED_ADD(outstanding, 1);
	if (opencl.clSetEventCallback(event, CL_COMPLETE, tell_completion, (void *)key) !=
	    CL_SUCCESS)
		tell_completion(event, CL_INVALID_EVENT, (void *)key);
}

/* A driver may let clFinish return, and the program end, before it has called back. */
__attribute__((destructor)) static void await_callbacks(void)
{
	for (int waited = 0; waited < PATIENCE_AT_EXIT_MS && SHARED_LOAD(outstanding) &&
			     counting_link == agent_link.id && !link_is_closed();
	     waited++)
		SYSTEM_CALL(nanosleep, (long)&(struct timespec){0, NS_PER_MS});
}
