/* What the BPF programs and the engine tell each other. */
#pragma once

#include <stdint.h>

#include "engines/platform/layout.h"
#include "model/recipe.h"
#include "model/script_recipe.h"

enum {
	COPY_PAGE_SIZE = 4096,
	DEEPEST_KERNEL_STACK = 127,
	SPAN_COUNT = 2, /* the current stack, and a suspended one */
	CALL_NUMBERS = 512,
	EVENT_NUMBERS = 128,
	/* A timer can interrupt a system call's hook, so each has a lane of parts on a CPU. */
	LANE_COUNT = 2,
	FRAMES_PER_PART = 128,
	PATH_DEPTH = 16,
	PATH_COMPONENT_SIZE = 128,
};

enum first_argument {
	ARGUMENT_OTHER,
	ARGUMENT_FUTEX,
	ARGUMENT_DESCRIPTOR,
};

struct sampler_settings {
	uint64_t pid_namespace;
	uint64_t interval, stack_limit;
	uint64_t wakeup_size;
	uint64_t root_pid; /* 0 for every process in the namespace */
	uint64_t cgroup;   /* its inode, or 0 */
	uint64_t event_count;
	uint8_t first_arguments[2][CALL_NUMBERS]; /* of 64-bit and of 32-bit system calls */
	uint8_t io_kinds[2][CALL_NUMBERS];	  /* the same */
};

struct cpu_state {
	uint64_t losses;
	int64_t credit; /* towards the next copy of a stack */
	uint64_t credited_at;
	uint32_t script_pid, script_cost; /* of the last sample */
	struct tracepoint_pace {
		uint64_t sampled_at;
		uint32_t period, pending;
	} tracepoints[EVENT_NUMBERS];
};

struct turn_times {
	uint64_t enabled, counted;	     /* while tasks in scope ran */
	uint64_t last_enabled, last_counted; /* the event's own, when it was last read */
};

static inline uint32_t turn_slot(uint32_t cpu, uint32_t event_number, uint32_t event_count)
{
	return cpu * event_count + event_number - 1;
}

/* An event's cookie has its number, this if it is precise, and in its upper half a fixed period. */
enum {
	COOKIE_IS_PRECISE = 1 << 16
};

enum part_type {
	PART_PAGE,
	PART_SAMPLE,
	PART_SIGHTING,
	PART_SWITCH,
	PART_SCRIPT,
	PART_DESCRIPTION,
	PART_TRANSFER,
};

/* A sample or sighting is its pages, its script frames and its head. Other CPUs' may lie between.
 */
struct part_header {
	uint64_t time;
	uint32_t cpu;
	uint16_t type, lane;
};

struct page_part {
	struct part_header header;
	uint32_t span, page, offset, size;
	uint8_t bytes[COPY_PAGE_SIZE];
};

struct script_part {
	struct part_header header;
	uint32_t serial, ending;
	uint64_t count;
	struct script_frame frames[FRAMES_PER_PART]; /* only `count` of them are sent */
};

struct description_part {
	struct part_header header;
	struct code_description description;
};

struct copied_span {
	uint64_t start;
	uint32_t size, is_cut;
};

struct head_part {
	struct part_header header;
	uint32_t pid, tid;
	uint32_t thinning; /* how many timer ticks it stands for */
	uint32_t kernel_depth;
	uint64_t switches;	 /* how often the thread has left a CPU */
	uint64_t cookie, period; /* of an event; the rest is for those with details */
	uint64_t address, latency, source, precise_pc;
	struct copied_span spans[SPAN_COUNT];
	uint64_t registers[KERNEL_REGISTER_WORDS]; /* zeros for a task without user code */
	uint64_t kernel_pcs[DEEPEST_KERNEL_STACK];
};

struct blocking_call {
	uint64_t fingerprint;
	uint64_t arguments[4];
	uint64_t inode;
	uint32_t device;
	int32_t number;
	uint16_t mode;
	uint8_t is_32_bit, is_stopped, has_user_code;
};

struct last_waking {
	uint64_t time, fingerprint;
	uint32_t tid;
};

enum departure {
	DEPARTURE_PREEMPTED,
	DEPARTURE_BLOCKED,
	DEPARTURE_DEAD,
	DEPARTURE_NONE, /* it stays, and wakes another */
};

/* The tid of a thread that is out of scope is 0, and the rest of its fields mean nothing. */
struct switch_part {
	struct part_header header;
	uint32_t previous_pid, previous_tid, next_pid, next_tid;
	uint32_t departure;
	struct blocking_call call; /* of the previous */
	struct last_waking waking; /* of the next */
};

struct transfer_details {
	uint64_t duration, read_bytes, written_bytes, is_second;
};

/* One without a stack. */
struct transfer_part {
	struct part_header header;
	uint32_t pid, tid;
	struct blocking_call call;
	struct transfer_details transfer;
};

struct descriptor_details {
	uint8_t local[16], remote[16];
	uint16_t family, local_port, remote_port;
	uint8_t depth, is_rooted;
	char path[PATH_DEPTH][PATH_COMPONENT_SIZE]; /* last component first; or a socket's, whole */
};

struct sighting_part {
	struct head_part head;
	uint32_t departure, woken_tid;
	struct blocking_call call;
	uint32_t futex_words[4];
	struct readings readings;
	struct transfer_details transfer;
	struct descriptor_details descriptor;
};
