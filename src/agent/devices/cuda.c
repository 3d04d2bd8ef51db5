/* The door for CUDA's driver, and the calls that give a device work, wait for it, or load code. */
#include "agent/devices/cuda.h"

#include <dlfcn.h>

#include "base/clock.h"

#pragma weak dlopen
#pragma weak dlsym
int __cxa_atexit(void (*function)(void *), void *argument, void *module) __attribute__((weak));

enum call_trait {
	ISSUES = 1,
	WAITS = 2,
	BUILDS = 4,
	DESTROYS = 8, /* and with that, the records that were not yet handed over */
};

enum {
	MOST_CALLS = 2048, /* of a newer CUPTI than the one that we were built with, too */
	FLUSH_PERIOD = 250 * NS_PER_MS,
};

struct cupti cupti;
static uint8_t traits_by_call[2][MOST_CALLS];
static uint64_t next_flush;

static bool contains(const char *text, const char *part)
{
	for (; *text; text++)
		if (bytes_start_with(bytes_of_text(text), bytes_of_text(part)))
			return true;
	return false;
}

static uint8_t traits_of(const char *name)
{
	static const struct {
		const char *part;
		uint8_t traits;
	} parts[] = {{"Graph", 0},
		     {"HostFunc", 0},
		     {"Launch", ISSUES},
		     {"Memset", ISSUES},
		     {"Memcpy", ISSUES},
		     {"Synchronize", WAITS},
		     {"ModuleLoad", BUILDS},
		     {"LibraryLoad", BUILDS},
		     {"LinkComplete", BUILDS},
		     {"CtxDestroy", DESTROYS},
		     {"CtxReset", DESTROYS},
		     {"CtxRelease", DESTROYS},
		     {"DeviceReset", DESTROYS}};
	if (contains(name, "GraphLaunch"))
		return ISSUES;
	array_each(known, parts)
		if (contains(name, known->part))
			return known->traits | (known->traits && contains(name, "Memcpy") &&
								!contains(name, "Async")
							? WAITS
							: 0);
	return 0;
}

static uint8_t *traits_in(CUpti_CallbackDomain domain)
{
	return traits_by_call[domain == CUPTI_CB_DOMAIN_RUNTIME_API];
}

static void enter_call(const struct caller *caller, uint8_t traits, const CUpti_CallbackData *call)
{
	struct agent_thread *thread = devices_listening_thread();
	*call->correlationData = 0;
	if (traits & DESTROYS)
		cupti.ActivityFlushAll(0);
	if (thread && (traits & ISSUES) && thread->cuda.last_issued != call->correlationId) {
		uint64_t now = agent_clock();
		thread->cuda.last_issued = call->correlationId;
		devices_tell_call(thread, caller,
				  (struct agent_device_call){call->correlationId, now, now});
	}
	if (thread && (traits & (WAITS | BUILDS)) && !thread->cuda.is_in_timed_call) {
		thread->cuda.is_in_timed_call = true;
		*call->correlationData = agent_clock();
	}
}

static void leave_call(const struct caller *caller, uint8_t traits, const CUpti_CallbackData *call)
{
	uint64_t start = *call->correlationData, now = agent_clock();
	struct agent_thread *thread = start ? thread_current() : NULL;
	if (!thread)
		return;
	thread->cuda.is_in_timed_call = false;
	devices_tell_call(
		thread, caller,
		(struct agent_device_call){0, start, now,
					   .role = traits & WAITS ? CALL_WAITS : CALL_BUILDS});
	/* After a wait the records are whole. A program that is killed then loses only its last. */
	uint64_t due = SHARED_LOAD(next_flush);
	if ((traits & WAITS) && now >= due && SHARED_SWAP(next_flush, due, now + FLUSH_PERIOD))
		cupti.ActivityFlushAll(0);
}

static void hear_call(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		      const void *data)
{
	(void)context;
	const CUpti_CallbackData *call = data;
	if ((domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) &&
	    id < MOST_CALLS)
		(call->callbackSite == CUPTI_API_ENTER ? enter_call : leave_call)(
			&CALLER(), traits_in(domain)[id], call);
	/* Or the compiler could leave this frame first. */
	KEEP_ORDER();
}

static void listen_to(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain)
{
	const char *name;
	for (uint32_t id = 1; id < MOST_CALLS; id++)
		if (cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS &&
		    (traits_in(domain)[id] = traits_of(name)))
			cupti.EnableCallback(true, subscriber, domain, id);
}

/* One that the program has loaded goes first, as a process cannot have two. */
static bool load_cupti(void)
{
	void *library = NULL;
	array_each(path, ((const char *const[]){CUPTI_LIBRARY, CUPTI_FOLDER "/" CUPTI_LIBRARY}))
		library = library || !dlopen || !dlsym ? library : dlopen(*path, RTLD_NOW);
	bool is_whole = library;
#define X(name) is_whole = is_whole && (cupti.name = dlsym(library, "cupti" #name));
	CUPTI_FUNCTIONS(X)
#undef X
	return is_whole;
}

static void flush_at_exit(void *link_id)
{
	if ((uintptr_t)link_id == agent_link.id)
		cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static CUptiResult start(void)
{
	CUpti_SubscriberHandle subscriber;
	CUptiResult result = cupti.Subscribe(&subscriber, hear_call, NULL);
	if (result)
		return result;
	if ((result = cuda_start_activities())) {
		cupti.Unsubscribe(subscriber);
		return result;
	}
	listen_to(subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
	listen_to(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
	if (__cxa_atexit)
		__cxa_atexit(flush_at_exit, (void *)(uintptr_t)agent_link.id, NULL);
	return CUPTI_SUCCESS;
}

EXPORTED int InitializeInjection(void);

/* It never fails, lest the driver fail too. */
int InitializeInjection(void)
{
	static uint32_t calls;
	if (SHARED_ADD(calls, 1) || !link_open())
		return true;
	CUptiResult result;
	if (!load_cupti())
		devices_tell_problem("The program's use of CUDA was not recorded, as " CUPTI_LIBRARY
				     " could not be loaded; add its folder to LD_LIBRARY_PATH",
				     0);
	else if ((result = start()))
		devices_tell_problem(
			"The program's use of CUDA was not recorded, as CUPTI did not start; "
			"it needs a driver as new as itself, and no other profiler",
			result);
	return true;
}
