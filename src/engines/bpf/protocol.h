/* What the BPF program and the engine tell each other. */
#pragma once

#include <stdint.h>

enum {
	COPY_PAGE_SIZE = 4096,
	DEEPEST_KERNEL_STACK = 127,
	SPAN_COUNT = 2, /* the current stack, and a suspended one */
};

struct sampler_settings {
	uint64_t pid_namespace;
	uint64_t interval, stack_limit;
	uint64_t wakeup_size;
	uint64_t root_pid; /* 0 for every process in the namespace */
};

struct cpu_state {
	uint64_t lost_samples;
	uint64_t credit; /* towards the next sample of a deep stack */
};

/* A sample is its pages and then its head. Those of other CPUs may come in between. */
struct part_header {
	uint64_t time;
	uint32_t cpu;
	uint32_t is_head;
};

struct page_part {
	struct part_header header;
	uint32_t span, page, offset, size;
	uint8_t bytes[COPY_PAGE_SIZE];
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
	struct copied_span spans[SPAN_COUNT];
	uint64_t registers[21]; /* the kernel's pt_regs; zeros for a task without user code */
	uint64_t kernel_pcs[DEEPEST_KERNEL_STACK];
};
