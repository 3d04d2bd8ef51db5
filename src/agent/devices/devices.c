#include "agent/devices/devices.h"

#include "agent/unwinding/rules.h"

struct agent_thread *devices_listening_thread(void)
{
	struct agent_thread *thread = thread_current();
	return thread && agent_link.job == JOB_OF_DEVICES && !link_is_paused() ? thread : NULL;
}

void devices_tell_call(struct agent_thread *thread, const struct caller *caller,
		       struct agent_device_call call)
{
	rules_check_for_unloading();
	stacks_tell(thread, caller, NEWS_DEVICE_CALL, bytes_of(&call, sizeof(call)), &call.stack);
}

void devices_tell_completion(struct agent_completion completion)
{
	const struct agent_thread *thread = thread_current();
	if (thread)
		link_tell((struct agent_header){NEWS_DEVICE_DONE,
						sizeof(completion) / sizeof(uint64_t), thread->tid},
			  &completion, (struct bytes){0});
}

void devices_tell_problem(const char *problem, uint64_t code)
{
	const struct agent_thread *thread = thread_current();
	if (thread)
		TELL_WITH(thread, NEWS_DEVICE_PROBLEM, bytes_of_text(problem), code);
}
