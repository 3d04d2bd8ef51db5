#include "agent/system.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "agent/symbols.h"
#include "base/clock.h"

enum {
	CHUNK_SIZE = 256 << 10,
	MOST_CHUNKS = 2048,
	ALIGNMENT = 16,
};

struct chunk {
	size_t used, number;
	char bytes[CHUNK_SIZE - 2 * sizeof(size_t)];
};

static struct chunk *newest_chunk;
static int (*read_clock)(clockid_t, struct timespec *);

void agent_clock_start(void)
{
	read_clock = symbol_find(VDSO_CLOCK, SEARCH_ALL).address;
}

uint64_t agent_clock(void)
{
	struct timespec now = {0};
	if (read_clock)
		read_clock(CLOCK_MONOTONIC, &now);
	else
		SYSTEM_CALL(clock_gettime, CLOCK_MONOTONIC, (long)&now);
	return timespec_ns(now);
}

void *map_memory(size_t size)
{
	long address = SYSTEM_CALL(mmap, 0, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	return address < 0 ? NULL : (void *)address;
}

void *take_memory(size_t size)
{
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	struct chunk *chunk = __atomic_load_n(&newest_chunk, __ATOMIC_ACQUIRE);
	for (;;) {
		size_t offset = chunk ? SHARED_ADD(chunk->used, size) : CHUNK_SIZE;
		if (offset + size <= sizeof(chunk->bytes))
			return chunk->bytes + offset;
		size_t number = chunk ? chunk->number + 1 : 0;
		struct chunk *fresh = number < MOST_CHUNKS ? map_memory(sizeof(*fresh)) : NULL;
		if (!fresh)
			return NULL;
		fresh->number = number;
		if (SHARED_SWAP(newest_chunk, chunk, fresh))
			chunk = fresh;
		else
			SYSTEM_CALL(munmap, (long)fresh, sizeof(*fresh));
	}
}

bool wipe_on_fork(void *variable, size_t size)
{
	return SYSTEM_CALL(madvise, (long)variable, size, MADV_WIPEONFORK) == 0;
}

/* The kernel reads the mask before it finds that there is no such action. */
bool is_readable(uintptr_t address)
{
	return address && SYSTEM_CALL(rt_sigprocmask, -1, address & ~UINT64_C(7), 0,
				      sizeof(uint64_t)) == -EINVAL;
}

uint64_t signals_block(void)
{
	/* A sandbox may stand in for a system call by a signal. */
	uint64_t blocked = ~(UINT64_C(1) << (SIGSYS - 1)), before = 0;
	SYSTEM_CALL(rt_sigprocmask, SIG_BLOCK, (long)&blocked, (long)&before, sizeof(blocked));
	return before;
}

void signals_restore(uint64_t mask)
{
	SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
}
