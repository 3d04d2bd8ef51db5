/* Calls whose numbers are known, made in every way that is hard to trace. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../api/attune.h"
#include "scenes.h"
#include "spin.h"

static volatile long sink;
static char **arguments;

static KEPT long leaf(long x)
{
	return sink += x;
}

static KEPT long twice(long x)
{
	return leaf(x) + leaf(x + 1);
}

static KEPT long fibonacci(long n)
{
	long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	sink = sum;
	return sum;
}

static KEPT double mixed(long a, double b, long c, float d, long e, long f, double g)
{
	sink++;
	return (double)(a + c * e - f) * b + d + g;
}

static void counts(void)
{
	long sum = 0;
	for (long i = 0; i < 1000; i++)
		sum += twice(i) + leaf(i);
	printf("%ld %ld %f\n", sum, fibonacci(15), mixed(sum, 0.5, 3, 1.5F, sink, 7, 2.25));
}

/* No padding follows the short ones, and each loop leads back into the bytes that a jump takes. */
#define FUNCTION(name, body)                                                              \
	".globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" body \
	"\n.cfi_endproc\n.size " #name ", . - " #name "\n"
/* clang-format off */
__asm__(".text\n"
	FUNCTION(three_bytes, "mov %edi, %eax; ret")
	FUNCTION(one_byte, "ret")
	FUNCTION(calls_at_once, "push %rbx; .cfi_def_cfa_offset 16; call *%rsi; pop %rbx; .cfi_def_cfa_offset 8; ret")
	FUNCTION(roomy, "mov %rdi, %rax; .rept 8; add $1, %rax; .endr; ret")
	FUNCTION(loops_to_start, "1: sub $1, %rdi; add $2, %rsi; add $0, %rsi; test %rdi, %rdi; jnz 1b; mov %rsi, %rax; ret")
	FUNCTION(loops_from_afar, "xor %eax, %eax; 1: add $3, %rax; .fill 200, 1, 0x90; dec %rdi; jnz 1b; ret")
	FUNCTION(loops_tightly, "1: dec %edi; jnz 1b; mov %esi, %eax; ret")
	FUNCTION(loads_nearby, "mov 1f(%rip), %eax; ret; .pushsection .rodata; 1: .long 77; .popsection")
	FUNCTION(entered_midway, "xor %esi, %esi; .Lmidway: lea 1(%rdi, %rsi), %rax; ret")
	FUNCTION(enters_midway, "mov $5, %esi; jmp .Lmidway"));
/* clang-format on */
long three_bytes(long), one_byte(void), calls_at_once(long, long (*)(long)), roomy(long),
	loops_to_start(long, long), loops_from_afar(long), loops_tightly(long, long),
	loads_nearby(void), entered_midway(long), enters_midway(long);

static void shapes(void)
{
	long sum = 0;
	for (long i = 1; i <= 100; i++) {
		one_byte();
		sum += three_bytes(i) + calls_at_once(i, leaf) + roomy(i) + loops_to_start(i, 1) +
		       loops_from_afar(i) + loops_tightly(i, 9) + loads_nearby() +
		       entered_midway(i) + enters_midway(i);
	}
	printf("%ld\n", sum);
}

static long is_odd(long n);

static KEPT long is_even(long n)
{
	return n ? is_odd(n - 1) : leaf(1);
}

static KEPT long is_odd(long n)
{
	return n ? is_even(n - 1) : 0;
}

static KEPT long forwards(long x)
{
	return leaf(x + sink);
}

static KEPT void *where_from(void)
{
	return __builtin_return_address(0);
}

static KEPT void *asks_at_last(void)
{
	sink++;
	return where_from();
}

static void tails(void)
{
	for (int i = 0; i < 10; i++)
		forwards(i);
	printf("%ld\n", is_even(1000000));
	printf("%d\n", (size_t)((char *)asks_at_last() - (char *)tails) < 1000);
}

static sigjmp_buf landing;

static KEPT void descend(long depth)
{
	volatile char room[1000] = {0};
	if (!depth)
		siglongjmp(landing, 1);
	if (depth > 0)
		descend(depth - 1);
	sink += room[0];
}

static KEPT int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static KEPT void lands(void)
{
	if (!sigsetjmp(landing, 0))
		descend(3);
	qsort((int[]){2, 1}, 2, sizeof(int), compare);
	leaf(1);
	STAY_ON_STACK();
}

static void jumps(void)
{
	for (int i = 0; i < 100; i++)
		lands();
	printf("%ld\n", sink);
}

#ifdef __GLIBC__
static ucontext_t scheduler, coroutine;

static KEPT void yields(void)
{
	swapcontext(&coroutine, &scheduler);
	leaf(1);
	STAY_ON_STACK();
}

static KEPT void coroutine_body(void)
{
	for (int i = 0; i < 100; i++)
		yields();
}

static void switches(void)
{
	static char stack[1 << 16];
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){stack, .ss_size = sizeof(stack)};
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, coroutine_body, 0);
	for (int i = 0; i <= 100; i++) {
		swapcontext(&scheduler, &coroutine);
		twice(i);
	}
	printf("%ld\n", sink);
}
#else
static void switches(void)
{
}
#endif

static volatile long handled;

static KEPT void in_handler(void)
{
	handled++;
}

static KEPT void handler(int number)
{
	(void)number;
	in_handler();
	STAY_ON_STACK();
}

static void signals(void)
{
	signal(SIGALRM, handler);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
	for (long i = 0; i < 2000000; i++)
		leaf(i);
	signal(SIGALRM, SIG_IGN);
	printf("handled %ld\n", handled);
}

static KEPT void leaves_early(void)
{
	pthread_exit(NULL);
}

static KEPT void *worker(void *leaves)
{
	for (long i = 0; i < 1000; i++)
		twice(i);
	if (leaves)
		leaves_early();
	return NULL;
}

static void threads(void)
{
	for (int round = 0; round < 10; round++) {
		pthread_t team[4];
		for (long i = 0; i < 4; i++)
			pthread_create(&team[i], NULL, worker, (void *)(i % 2));
		for (int i = 0; i < 4; i++)
			pthread_join(team[i], NULL);
	}
	usleep(50000);
}

static KEPT void forks(void)
{
	for (int i = 0; i < 3; i++) {
		leaf(i);
		if (fork() == 0) {
			twice(i);
			if (i == 2)
				execl(arguments[0], arguments[0], "counts", NULL);
			_exit(0);
		}
		wait(NULL);
	}
}

static KEPT long recurse(long depth)
{
	long below = depth ? recurse(depth - 1) : 0;
	sink = below;
	return below + 1;
}

static void deep(void)
{
	printf("%ld\n", recurse(69999));
}

static double wall_milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static KEPT void sleeps(void)
{
	usleep(250000);
	STAY_ON_STACK();
}

static KEPT void spins(void)
{
	for (long turn = 0; turn < 100000000; turn++)
		MULTIPLY();
}

static KEPT void calls_often(void)
{
	for (long i = 0; i < 3000000; i++)
		three_bytes(i);
}

static void times(void)
{
	double start = wall_milliseconds();
	sleeps();
	double middle = wall_milliseconds();
	spins();
	double end = wall_milliseconds();
	calls_often();
	printf("sleeps %f\nspins %f\ncalls_often %f\n", middle - start, end - middle,
	       wall_milliseconds() - end);
}

#ifndef ATTUNE_DISABLE
static void plugins(void)
{
	for (int round = 0; round < 3; round++) {
		for (char **path = arguments + 2; *path; path++) {
			void *library = dlopen(*path, RTLD_NOW);
			long (*entry)(long) = dlsym(library, "library_entry");
			printf("%ld\n", entry(path - arguments));
			dlclose(library);
		}
	}
}
#else
static void plugins(void)
{
}
#endif

static void tasks(void)
{
	leaf(0);
	attune_task_begin("outer");
	twice(0);
	attune_task_begin("inner");
	for (int i = 0; i < 5; i++)
		leaf(i);
	attune_task_end();
	attune_task_end();
	attune_pause();
	fibonacci(10);
	attune_resume();
	fibonacci(1);
}

static void forever(void)
{
	for (;;)
		twice(0);
}

/* Until its input ends. */
static void lasts(void)
{
	SAY_READY();
	while (getchar() != EOF)
		twice(1);
	counts();
}

int main(int count, char **words)
{
	(void)count;
	arguments = words;
	PLAY(words[1], SCENE(counts), SCENE(shapes), SCENE(tails), SCENE(jumps), SCENE(switches),
	     SCENE(signals), SCENE(threads), SCENE(forks), SCENE(deep), SCENE(times),
	     SCENE(plugins), SCENE(tasks), SCENE(forever), SCENE(lasts));
	return 2;
}
