/*
 * agent/ is the code that runs inside the target. It links to no library, not even libc, so it
 * loads beside any, and never changes errno. It takes no lock, keeps no descriptor, and has no
 * thread-local variables. Any of it may run in a signal handler, or before libc has started.
 *
 * This file has all that depends on the CPU, but for the probes.
 */
#pragma once

#include <sys/syscall.h>

#include "base/macros.h"

#define EXPORTED __attribute__((visibility("default")))
/* For a variable of another file, which is then reached without a table. */
#define OURS extern __attribute__((visibility("hidden")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SHARED_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)
/* On failure, `expected` gets what is there. */
#define SHARED_SWAP(place, expected, value)                                                \
	__atomic_compare_exchange_n(&(place), &(expected), value, false, __ATOMIC_ACQ_REL, \
				    __ATOMIC_ACQUIRE)
/* Puts `item` first in a list that is linked by `next`, and that nothing ever leaves. */
#define SHARED_PUSH(list, item)                                                         \
	for ((item)->next = SHARED_LOAD(list); !SHARED_SWAP(list, (item)->next, item);) \
	continue
#define KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Returns minus errno on failure. */
#define SYSTEM_CALL(name, ...) system_call(SYS_##name, (const long[6]){__VA_ARGS__})

enum {
	SMALLEST_PAGE = 4096,
	LARGEST_PAGE = 65536,
};

#ifdef ATTUNE_ON_ARM64

#define VDSO_CLOCK "__kernel_clock_gettime"
/* Where, from the thread pointer, a C library has its description of the thread. */
#define THREAD_BLOCK_OFFSET (-2048)

static inline long system_call(long number, const long arguments[6])
{
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = arguments[0],
			 x1 __asm__("x1") = arguments[1], x2 __asm__("x2") = arguments[2],
			 x3 __asm__("x3") = arguments[3], x4 __asm__("x4") = arguments[4],
			 x5 __asm__("x5") = arguments[5];
	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

static inline uintptr_t thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static inline uint64_t signature_bits(void)
{
	const uint64_t all = (UINT64_C(1) << 55) - 1;
	register uint64_t link __asm__("x30") = all;
	__asm__("hint 7" : "+r"(link)); /* xpaclri */
	return all ^ link;
}

#else

#define VDSO_CLOCK "__vdso_clock_gettime"
#define THREAD_BLOCK_OFFSET 0

static inline long system_call(long number, const long arguments[6])
{
	register long r10 __asm__("r10") = arguments[3], r8 __asm__("r8") = arguments[4],
			  r9 __asm__("r9") = arguments[5];
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10),
			   "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline uintptr_t thread_pointer(void)
{
	uintptr_t pointer;
	__asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

static inline uint64_t signature_bits(void)
{
	return 0;
}

#endif

/* CLOCK_MONOTONIC, as clock_now() has it. */
uint64_t agent_clock(void);
void agent_clock_start(void);

/* These give zeroed memory, or NULL. The second is never freed. */
void *map_memory(size_t size);
void *take_memory(size_t size);
/* For a static variable that is aligned to LARGEST_PAGE. */
bool wipe_on_fork(void *variable, size_t size);
bool is_readable(uintptr_t address);

/* Returns the mask to go back to. */
uint64_t signals_block(void);
void signals_restore(uint64_t mask);
