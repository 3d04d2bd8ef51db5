/*
 * A trace that AMD's XRT writes: sections of comma-separated lines, in which an event names its row
 * and, if it is an end, its start. Several traces of a run tell of the same things in more or less
 * detail, so each span has a rank.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "import/input.h"
#include "model/device_work.h"

enum xrt_class {
	XRT_CALL,
	XRT_KERNEL,
	XRT_TRANSFER,
	XRT_CLASS_COUNT
};

struct xrt_span {
	enum xrt_class class;
	unsigned rank; /* higher is better; from 1 */
	enum device_work work;
	const char *name, *row;
	uint64_t start, end; /* nanoseconds; the second is 0 if the trace has none */
	uint64_t bytes;
};

/* A zeroed one is empty. */
struct xrt_run {
	VECTOR(struct xrt_span) spans;
	const char *device; /* NULL if it is not known */
	uint32_t pid;
	size_t bad_lines, device_traces;
	bool is_cut, is_emulated;
	struct arena arena;
};

bool xrt_is_trace(const struct input *input);
MUST_CHECK struct error *xrt_read_trace(struct xrt_run *run, const struct input *input);
void xrt_run_deinit(struct xrt_run *run);
