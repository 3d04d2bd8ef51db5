/* Uses Intel's ITT and JIT APIs, through Intel's own static library. */
#include <ittnotify.h>
#include <jitprofiling.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "scenes.h"
#include "spin.h"

#define NAME(text) __itt_string_handle_create(text)

/* Made before the first call that loads the collector, so they are the program's own. */
static __itt_domain *domain;
static __itt_string_handle *request;
static __itt_counter depth;

static OPAQUE void usual_work(void)
{
	SPIN_FINELY(2);
}

static OPAQUE void rare_work(void)
{
	SPIN_FINELY(60);
}

static OPAQUE void parsing(void)
{
	SPIN_FINELY(1);
}

static OPAQUE void outside(void)
{
	SPIN_FINELY(50);
}

static void tasks(void)
{
	__itt_thread_set_name("a name longer than the kernel's");
	outside();
	for (unsigned long long i = 1; i <= 50; i++) {
		__itt_task_begin(domain, __itt_null, __itt_null, request);
		__itt_metadata_add(domain, __itt_null, NAME("number"), __itt_metadata_u64, 1, &i);
		__itt_metadata_str_add(domain, __itt_null, NAME("user"), "=ann <b>", 0);
		__itt_task_begin(domain, __itt_null, __itt_null, NAME("parse"));
		parsing();
		__itt_task_end(domain);
		if (i % 25)
			usual_work();
		else
			rare_work();
		__itt_task_end(domain);
	}
	__itt_task_end(domain);
	__itt_task_begin(domain, __itt_null, __itt_null, NAME("left open"));
}

static void describe_clock(__itt_clock_info *info, void *unused)
{
	(void)unused;
	*info = (__itt_clock_info){.clock_freq = 1000, .clock_base = 5000};
}

static void kinds(void)
{
	__itt_domain *screen = __itt_domain_create("screen");
	__itt_id first = __itt_id_make(NULL, 1), second = __itt_id_make(NULL, 2);
	__itt_counter heat = __itt_counter_create_typed("heat", NULL, __itt_metadata_double);
	__itt_event saving = __itt_event_create("saving it", 6);
	__itt_marker(domain, __itt_null, NAME("begun"), __itt_scope_global);
	__itt_task_begin_overlapped(domain, first, __itt_null, NAME("upload"));
	__itt_task_begin_overlapped(domain, second, __itt_null, NAME("download"));
	__itt_task_end_overlapped(domain, first);
	for (int i = 0; i < 10; i++) {
		__itt_frame_begin_v3(screen, NULL);
		__itt_counter_inc_delta(depth, 3);
		__itt_counter_dec(depth);
		usual_work();
		__itt_frame_end_v3(screen, NULL);
	}
	__itt_task_end_overlapped(domain, second);
	__itt_counter_set_value(heat, &(double){-2.5});
	__itt_event_start(saving);
	outside();
	__itt_event_end(saving);
	__itt_event_start(__itt_event_create("ping", 4));
	__itt_timestamp now = __itt_get_timestamp();
	__itt_frame_submit_v3(__itt_domain_create("submitted"), NULL, now - 7000000, now);
	__itt_clock_domain *clock = __itt_clock_domain_create(describe_clock, NULL);
	__itt_task_begin_ex(domain, clock, 4990, __itt_null, __itt_null, NAME("own clock"));
	__itt_task_end_ex(domain, clock, 4993);
	SPIN(150);
}

static OPAQUE void while_paused(void)
{
	__itt_task_begin(domain, __itt_null, __itt_null, NAME("unheard"));
	SPIN(50);
	__itt_task_end(domain);
}

static void control(void)
{
	while_paused();
	__itt_resume();
	outside();
	__itt_pause();
	while_paused();
	__itt_resume();
	rare_work();
	__itt_detach();
	__itt_resume();
	while_paused();
}

static sem_t gate;

static void *pass_gate(void *unused)
{
	__itt_sync_prepare(&gate);
	sem_wait(&gate);
	__itt_sync_acquired(&gate);
	return unused;
}

static void locks(void)
{
	sem_init(&gate, 0, 0);
	__itt_sync_create(&gate, "gate", "unnamed gate", __itt_attr_mutex);
	__itt_sync_rename(&gate, "front gate");
	pthread_t thread;
	pthread_create(&thread, NULL, pass_gate, NULL);
	SPIN(200);
	__itt_sync_releasing(&gate);
	sem_post(&gate);
	pthread_join(thread, NULL);
	__itt_sync_destroy(&gate);
}

/* Two loops of the same length, on lines 11 and 12. */
static void jit(void)
{
	static const unsigned char code[] = {0x48, 0x89, 0xf8, 0x0f, 0xaf, 0xc9, 0x48,
					     0xff, 0xc8, 0x75, 0xf8, 0x0f, 0xaf, 0xc9,
					     0x48, 0xff, 0xcf, 0x75, 0xf8, 0xc3};
	LineNumberInfo lines[] = {{11, 11}, {sizeof(code), 12}};
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(memory, code, sizeof(code));
	printf("active %d\n", iJIT_IsProfilingActive());
	iJIT_Method_Load first = {
		iJIT_GetNewMethodID(),	      "first_method", memory, sizeof(code), 2, lines,
		.source_file_name = "one.toy"};
	iJIT_Method_Load_V2 second = {
		iJIT_GetNewMethodID(),	      "second_method", memory, sizeof(code), 2, lines,
		.source_file_name = "two.toy"};
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &first);
	FOR_MILLISECONDS(300)((void (*)(long))memory)(200000);
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &second);
	FOR_MILLISECONDS(100)((void (*)(long))memory)(200000);
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}

static OPAQUE void allocating(size_t size)
{
	void *volatile block = malloc(size);
	free(block);
}

static void load_method(char *name, void *memory, struct iovec code, LineNumberInfo lines[2])
{
	memcpy(memory, code.iov_base, code.iov_len);
	iJIT_Method_Load method = {
		iJIT_GetNewMethodID(),	      name, memory, code.iov_len, 2, lines,
		.source_file_name = "one.toy"};
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
}

/*
 * Each method calls `allocating` on lines 11 and 12, and keeps no frame pointer. The second takes
 * the first's place, with the same return addresses and a larger frame.
 */
static OPAQUE void jit_calls(void)
{
	unsigned char code[] = {
		0x53, 0x48, 0x83, 0xec, 0x10, 0x48, 0x89,
		0xfb,					  /* push rbx; sub rsp, 16; mov rbx, rdi */
		0xbf, 100,  0,	  0,	0,    0xff, 0xd3, /* mov edi, 100; call rbx */
		0xbf, 30,   0,	  0,	0,    0xff, 0xd3, /* mov edi, 30; call rbx */
		0x48, 0x83, 0xc4, 0x10, 0x5b, 0xc3,	  /* add rsp, 16; pop rbx; ret */
	};
	LineNumberInfo lines[] = {{15, 11}, {sizeof(code), 12}};
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int turn = 0; turn < 10; turn++) {
		if (turn == 7)
			code[4] = code[25] = 0x30;
		if (turn == 0 || turn == 7)
			load_method(turn ? "second_method" : "first_method", memory,
				    (struct iovec){code, sizeof(code)}, lines);
		((void (*)(void (*)(size_t)))memory)(allocating);
	}
}

int main(int count, char **words)
{
	(void)count;
	domain = __itt_domain_create("shop");
	request = NAME("request");
	depth = __itt_counter_create("queue depth", "shop");
	PLAY(words[1], SCENE(tasks), SCENE(kinds), SCENE(control), SCENE(locks), SCENE(jit),
	     SCENE(jit_calls));
	return 2;
}
