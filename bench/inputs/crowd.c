/*
 * Stands in for the collector, and makes up a large run: 200 threads in 4,000 functions, with
 * 50,000 distinct stacks. SAMPLES is their number, and WAITS how many waits lie among them. If
 * ROAMS is 1, each sample is on any CPU, and not on that of its thread.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	FACT = 1,
	PROCESS,
	THREAD,
	OBJECT,
	FRAME,
	STACK,
	SERIES,
	SUBJECT,
	EVENT
};
enum {
	THREADS = 200,
	FUNCTIONS = 4000,
	SITES = 5,
	MODULES = 20,
	STACKS = 50000,
	DEEPEST = 60,
	LOCKS = 50,
	CPUS = 256,
	UNKNOWN_CODE = 7,
	MILLISECOND = 1000000
};

struct record {
	uint8_t bytes[256];
	size_t size;
};

static void put_number(struct record *record, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		record->bytes[record->size++] = number | 0x80;
	record->bytes[record->size++] = number;
}

static void put_text(struct record *record, const char *format, int number)
{
	const char *mark = strchr(format, '#');
	char *end = (char *)record->bytes + record->size;
	record->size +=
		1 + (mark ? snprintf(end, 100, "%.*s%d", (int)(mark - format), format, number)
			  : snprintf(end, 100, "%s", format));
}

static void put_numbers(struct record *record, size_t count, const uint64_t *numbers)
{
	for (size_t i = 0; i < count; i++)
		put_number(record, numbers[i]);
}

#define PUT(record, ...)                                                          \
	put_numbers(record, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), \
		    (uint64_t[]){__VA_ARGS__})

static void send(FILE *out, int kind, struct record *record)
{
	putc(kind, out);
	putc((int)record->size, out);
	fwrite(record->bytes, 1, record->size, out);
	record->size = 0;
}

static void send_fact(FILE *out, const char *key, const char *text, uint64_t number)
{
	struct record record = {0};
	put_text(&record, key, 0);
	put_text(&record, text, 0);
	PUT(&record, number);
	send(out, FACT, &record);
}

static void send_series(FILE *out, int id, const char *key, const char *title)
{
	struct record record = {0};
	PUT(&record, id, id);
	put_text(&record, key, 0);
	put_text(&record, title, 0);
	put_text(&record, "ns", 0);
	send(out, SERIES, &record);
}

/* From 1 to `count`, by Zipf's law. */
static uint64_t popular(int count)
{
	return (uint64_t)pow(count + 1, drand48());
}

static void send_code(FILE *out)
{
	struct record record = {0};
	for (int function = 1; function <= FUNCTIONS; function++) {
		PUT(&record, function, UNKNOWN_CODE);
		put_text(&record, "/opt/service/libpart#", function % MODULES);
		put_text(&record, "service::Component::method_#", function);
		send(out, OBJECT, &record);
		for (int site = 0; site < SITES; site++) {
			PUT(&record, function, site);
			send(out, FRAME, &record);
		}
	}
	static int depths[STACKS + 1];
	for (int stack = 1; stack <= STACKS; stack++) {
		long callers = stack - 1;
		if (stack > 12 && (drand48() < 0.4 || depths[callers] == DEEPEST))
			do
				callers = 12 + lrand48() % (stack - 12);
			while (depths[callers] == DEEPEST);
		depths[stack] = depths[callers] + 1;
		PUT(&record, callers, 1 + lrand48() % ((long)FUNCTIONS * SITES));
		send(out, STACK, &record);
	}
}

static void send_threads_and_locks(FILE *out)
{
	struct record record = {0};
	PUT(&record, 1, 1000, 0);
	put_text(&record, "service", 0);
	send(out, PROCESS, &record);
	for (int thread = 1; thread <= THREADS; thread++) {
		PUT(&record, thread, 1, 1000 + thread);
		put_text(&record, "worker-#", thread);
		send(out, THREAD, &record);
	}
	for (int lock = 1; lock <= LOCKS; lock++) {
		PUT(&record, lock);
		put_text(&record, "sync_object", 0);
		put_text(&record, "lock_#", lock);
		PUT(&record, 1);
		send(out, SUBJECT, &record);
	}
}

int main(int argc, char **argv)
{
	FILE *out = fdopen((int)strtol(argv[argc - 1], NULL, 10), "w");
	long rounds = strtol(getenv("SAMPLES") ?: "0", NULL, 10) / THREADS;
	long waits = strtol(getenv("WAITS") ?: "0", NULL, 10) / THREADS;
	long roams = strtol(getenv("ROAMS") ?: "0", NULL, 10);
	uint64_t start = 1000L * MILLISECOND, end = start, now[THREADS + 1] = {0};
	fputs("attune capture\n\1", out);
	send_fact(out, "engine", "bpf", 0);
	send_fact(out, "interval", "", MILLISECOND);
	send_fact(out, "start_time", "", start);
	send_fact(out, "usable_cpus", "", CPUS);
	send_series(out, 1, "cpu_time", "CPU time");
	if (waits)
		send_series(out, 2, "wait_time", "Wait time");
	send_code(out);
	send_threads_and_locks(out);
	struct record record = {0};
	for (long round = 0; round < rounds; round++) {
		for (int thread = 1; thread <= THREADS; thread++) {
			/* As on the bpf engine, a CPU's period changes every ten ticks. */
			uint64_t period = MILLISECOND * (32 + (round / 10 + thread) * 5 % 14) / 40;
			now[thread] += period;
			PUT(&record, 1, start + now[thread], period, thread,
			    1 + (popular(STACKS) * 7919 + thread % 8) % STACKS,
			    roams ? lrand48() % THREADS : thread);
			send(out, EVENT, &record);
			if (waits && (round + thread) % (rounds / waits) == 0) {
				uint64_t length = 1 + lrand48() % (4L * MILLISECOND);
				PUT(&record, 2, start + now[thread], length, thread,
				    STACKS - popular(500), thread, length, popular(LOCKS), 0,
				    1 + (thread + lrand48() % 3) % THREADS, STACKS - popular(500));
				send(out, EVENT, &record);
				now[thread] += length;
			}
			end = start + now[thread] > end ? start + now[thread] : end;
		}
	}
	send_fact(out, "end_time", "", end);
	send_fact(out, "end_reason", "exit", 0);
	send_fact(out, "finished", "", 1);
	return fclose(out) != 0;
}
