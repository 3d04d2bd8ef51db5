#include "base/thread.h"

#include <signal.h>

struct error *thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *context),
			   void *context)
{
	sigset_t all_signals;
	sigfillset(&all_signals);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	if (stack_size)
		pthread_attr_setstacksize(&attributes, stack_size);
	pthread_attr_setsigmask_np(&attributes, &all_signals);
	int code = pthread_create(thread, &attributes, run, context);
	pthread_attr_destroy(&attributes);
	return code ? error_remedy(error_os(code, "cannot start a thread"),
				   "check the limits on processes and memory: ulimit -u -v")
		    : NULL;
}
