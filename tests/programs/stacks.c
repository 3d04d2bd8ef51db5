/* Usage: stacks SCENE [DEPTH]. Spends its time under one kind of stack. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "scenes.h"
#include "spin.h"

enum {
	MILLISECONDS = 120
};

static long depth;

static OPAQUE void spin(void)
{
	SPIN(MILLISECONDS);
}

static OPAQUE void inner(void)
{
	spin();
	STAY_ON_STACK();
}

static void chain(void)
{
	inner();
	STAY_ON_STACK();
}

static void on_signal(int number __attribute__((unused)))
{
	spin();
	STAY_ON_STACK();
}

static void signalled(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
		  NULL);
	raise(SIGUSR1);
	STAY_ON_STACK();
}

static void alternate_stack(void)
{
	static char stack[128 << 10];
	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
	signalled();
}

static void vdso(void)
{
	struct timespec now;
	FOR_MILLISECONDS(MILLISECONDS)
	{
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	}
}

static void system_calls(void)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	FOR_MILLISECONDS(MILLISECONDS)
	{
		if (read(fd, zeros, sizeof(zeros)) < 0)
			exit(1);
	}
}

static OPAQUE void recursion(void)
{
	if (--depth > 0)
		recursion();
	else
		spin();
	STAY_ON_STACK();
}

static OPAQUE _Noreturn void spin_and_exit(void)
{
	spin();
	exit(0);
}

static void ends_in_a_call(void)
{
	spin_and_exit();
}

static OPAQUE void large_frame(void)
{
	char frame[128 << 10];
	__asm__ volatile("" ::"r"(frame));
	spin();
	__asm__ volatile("" ::"r"(frame));
}

static void *recur(void *unused)
{
	recursion();
	return unused;
}

static void recursion_in_a_thread(void)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 8 << 20);
	pthread_create(&thread, &attributes, recur, NULL);
	pthread_join(thread, NULL);
}

#ifdef __x86_64__
/* A stub is one jump, in which few samples fall, so this one is made to jump to itself. */
static void stubs(void)
{
	const char *jump;
	__asm__("lea getsid@PLT(%%rip), %0" : "=r"(jump));
	while (memcmp(jump, "\xff\x25", 2) != 0)
		jump++;
	int distance;
	memcpy(&distance, jump + 2, sizeof(distance));
	const char **slot = (const char **)(jump + 6 + distance);
	mprotect((void *)((uintptr_t)slot & ~(uintptr_t)4095), 4096, PROT_READ | PROT_WRITE);
	*slot = jump;
	signal(SIGPROF, _Exit);
	setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, MILLISECONDS * 1000L}}, NULL);
	getsid(0);
	STAY_ON_STACK();
}
#else
#define stubs chain
#endif

static void loader(void)
{
	FOR_MILLISECONDS(MILLISECONDS)
	{
		for (int i = 0; i < 1000; i++)
			if (!dlsym(NULL, "puts"))
				exit(1);
	}
}

int main(int argc, char **argv)
{
	depth = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	PLAY(argc > 1 ? argv[1] : "", SCENE(chain), SCENE(signalled), SCENE(alternate_stack),
	     SCENE(vdso), SCENE(system_calls), SCENE(recursion), SCENE(ends_in_a_call),
	     SCENE(large_frame), SCENE(recursion_in_a_thread), SCENE(stubs), SCENE(loader));
	return 2;
}
