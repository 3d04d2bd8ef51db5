/* Burns CPU time by the thread's own clock, so that a busy machine changes no planted share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OPAQUE __attribute__((noinline))
/* Also with its own signature and name. */
#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa))
#endif
#define INLINED inline __attribute__((always_inline))
/* After a call, keeps it from becoming a jump. */
#define STAY_ON_STACK() __asm__ volatile("")

#ifdef __aarch64__
#define MULTIPLY() __asm__ volatile("mul w9, w9, w9" ::: "x9")
#else
#define MULTIPLY() __asm__ volatile("imul %%eax, %%eax" ::: "eax")
#endif

static OPAQUE __attribute__((unused)) double cpu_milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define FOR_MILLISECONDS(milliseconds) \
	for (double end = cpu_milliseconds() + (milliseconds); cpu_milliseconds() < end;)

/* Macros, so that the time belongs to the line that uses them. */
#define SPIN_IN_STEPS(milliseconds, turns)                 \
	FOR_MILLISECONDS(milliseconds)                     \
	{                                                  \
		for (int spun = 0; spun < (turns); spun++) \
			MULTIPLY();                        \
	}
#define SPIN(milliseconds) SPIN_IN_STEPS(milliseconds, 400000)
#define SPIN_FINELY(milliseconds) SPIN_IN_STEPS(milliseconds, 5000)

#define SAY_READY() (puts("ready"), fflush(stdout))
