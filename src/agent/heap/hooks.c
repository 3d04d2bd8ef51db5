/*
 * Stands in for the functions that allocate, and passes each call on. What is freed is told before,
 * and what is allocated after, so the records of one address are in order across threads.
 */
#undef _FILE_OFFSET_BITS /* or mmap would be only another name for mmap64 */

#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "agent/heap/sampling.h"
#include "agent/start.h"
#include "agent/symbols.h"
#include "agent/unwinding/rules.h"
#include "agent/unwinding/stacks.h"

#define HOOKED(X)         \
	X(malloc)         \
	X(calloc)         \
	X(realloc)        \
	X(free)           \
	X(posix_memalign) \
	X(aligned_alloc)  \
	X(memalign) X(valloc) X(pvalloc) X(mmap) X(munmap) X(mremap) X(mprotect) X(dlclose)

static struct {
#define X(name) typeof(name) *name;
	HOOKED(X)
#undef X
	bool are_found;
} next;

struct hook {
	struct caller caller;
	struct agent_thread *thread; /* NULL if the call is only to be passed on */
};

static __attribute__((noinline)) void find_next(void)
{
#define X(name) next.name = symbol_find(#name, SEARCH_AFTER_AGENT).address;
	HOOKED(X)
#undef X
	SHARED_STORE(next.are_found, true);
}

/* What an allocator calls in turn, such as mmap, is not the program's. */
static inline struct hook hook_enter(struct caller caller)
{
	if (UNLIKELY(!SHARED_LOAD(next.are_found)))
		find_next();
	struct agent_thread *thread = thread_current();
	if (!thread || agent_link.job != JOB_OF_HEAP || thread_is_busy(thread, caller.sp))
		return (struct hook){caller};
	thread->busy_at = caller.sp;
	KEEP_ORDER();
	return (struct hook){caller, thread};
}

static inline void hook_deinit(const struct hook *hook)
{
	KEEP_ORDER();
	if (hook->thread)
		hook->thread->busy_at = 0;
}

#define HOOK() AUTO(hook) const struct hook hook = hook_enter(CALLER())

static void tell_allocation(const struct hook *hook, struct agent_allocation allocation)
{
	allocation.task = hook->thread->task;
	stacks_tell(hook->thread, &hook->caller, NEWS_ALLOCATION,
		    bytes_of(&allocation, sizeof(allocation)), &allocation.stack);
}

static inline void *allocated(const struct hook *hook, void *block, size_t size)
{
	if (!hook->thread || !block || link_is_paused())
		return block;
	struct agent_allocation allocation = {(uintptr_t)block, size, size};
	if (!agent_link.allocation_interval ||
	    (allocation.weight = sampling_weigh(&hook->thread->heap, allocation.address, size)))
		tell_allocation(hook, allocation);
	return block;
}

static inline bool tell_of_block(const struct hook *hook, enum agent_news news, void *block)
{
	return hook->thread && block &&
	       (!agent_link.allocation_interval || sampling_had_chosen((uintptr_t)block)) &&
	       TELL(hook->thread, news, (uintptr_t)block);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' are reserved. */

EXPORTED void *malloc(size_t size)
{
	HOOK();
	return allocated(&hook, next.malloc(size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	HOOK();
	return allocated(&hook, next.calloc(count, size), count * size);
}

EXPORTED void free(void *block)
{
	HOOK();
	tell_of_block(&hook, NEWS_FREE, block);
	next.free(block);
}

EXPORTED void *realloc(void *block, size_t size)
{
	HOOK();
	bool is_told = tell_of_block(&hook, NEWS_RESIZING, block);
	void *resized = next.realloc(block, size);
	if (is_told)
		TELL(hook.thread, NEWS_RESIZED, resized || !size);
	if (is_told && !resized && size && agent_link.allocation_interval)
		sampling_remember((uintptr_t)block);
	return allocated(&hook, resized, size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	HOOK();
	int failure = next.posix_memalign(block, alignment, size);
	allocated(&hook, failure ? NULL : *block, size);
	return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	HOOK();
	return allocated(&hook, next.aligned_alloc(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	HOOK();
	return allocated(&hook, next.memalign(alignment, size), size);
}

EXPORTED void *valloc(size_t size)
{
	HOOK();
	return allocated(&hook, next.valloc(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
	HOOK();
	return allocated(&hook, next.pvalloc ? next.pvalloc(size) : NULL, size);
}

static void mapped(const struct hook *hook, enum allocation_kind kind, void *address, size_t size)
{
	if (hook->thread && size && !link_is_paused())
		tell_allocation(hook,
				(struct agent_allocation){(uintptr_t)address, size, .kind = kind});
}

static bool tell_of_range(const struct hook *hook, enum agent_news news, void *address, size_t size)
{
	return hook->thread && size && (uintptr_t)address % SMALLEST_PAGE == 0 &&
	       TELL(hook->thread, news, (uintptr_t)address, size);
}

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
	HOOK();
	void *address = next.mmap(wanted, size, protection, flags, fd, offset);
	if (address != MAP_FAILED && (flags & MAP_FIXED))
		tell_of_range(&hook, NEWS_FREE, address, size);
	if (address != MAP_FAILED && (flags & MAP_ANONYMOUS))
		mapped(&hook,
		       protection == PROT_NONE ? ALLOCATION_OF_ADDRESSES : ALLOCATION_OF_MAPPING,
		       address, size);
	return address;
}

EXPORTED typeof(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
	HOOK();
	tell_of_range(&hook, NEWS_FREE, address, size);
	return next.munmap(address, size);
}

EXPORTED void *mremap(void *address, size_t size, size_t new_size, int flags, ...)
{
	HOOK();
	va_list arguments;
	va_start(arguments, flags);
	void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
	va_end(arguments);
	bool is_told = tell_of_range(&hook, NEWS_RESIZING, address, size);
	void *moved = next.mremap(address, size, new_size, flags, wanted);
	if (is_told)
		TELL(hook.thread, NEWS_RESIZED, moved != MAP_FAILED);
	if (is_told && moved != MAP_FAILED)
		mapped(&hook, ALLOCATION_BY_REMAPPING, moved, new_size);
	return moved;
}

EXPORTED int mprotect(void *address, size_t size, int protection)
{
	HOOK();
	int failure = next.mprotect(address, size, protection);
	if (!failure && protection != PROT_NONE)
		mapped(&hook, ALLOCATION_BY_PROTECTION, address, size);
	return failure;
}

EXPORTED int dlclose(void *handle)
{
	/* An old C library has it in another file, which may have come later. */
	if (!next.dlclose)
		find_next();
	int failure = next.dlclose ? next.dlclose(handle) : -1;
	rules_forget_unloaded();
	return failure;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void job_start(void)
{
	const struct agent_thread *thread = agent_link.job == JOB_OF_HEAP ? thread_current() : NULL;
	struct found_symbol first = symbol_find("malloc", SEARCH_ALL),
			    new = symbol_find("_Znwm", SEARCH_ALL);
	if (!thread || !first.address)
		return;
	if (first.address != symbol_find("malloc", SEARCH_AFTER_AGENT).address)
		TELL_WITH(thread, NEWS_BYPASS,
			  bytes_up_to(bytes_of_text(first.path), SMALLEST_PAGE), BYPASS_OF_MALLOC);
	else if (new.address &&new.bias == first.bias)
		TELL_WITH(thread, NEWS_BYPASS, bytes_up_to(bytes_of_text(new.path), SMALLEST_PAGE),
			  BYPASS_OF_NEW);
}
