/* Usage: stacks SCENE [DEPTH]. Spends its time under one kind of stack. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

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

#define SCENE(name)         \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*volatile play)(void);
	} scenes[] = {SCENE(chain),	   SCENE(signalled), SCENE(alternate_stack), SCENE(vdso),
		      SCENE(system_calls), SCENE(recursion), SCENE(ends_in_a_call)};
	depth = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes) && argc > 1; i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
