/* When devices were busy. Of a query's filters, only those of time, process and device apply. */
#pragma once

#include "query/selection.h"

#define DEVICE_USES(X)                                          \
	X(BUSY, "device_busy_time", "Device busy")              \
	X(COMPUTING, "device_compute_time", "Computing")        \
	X(TRANSFERRING, "device_transfer_time", "Transferring") \
	X(OVERLAPPING, "device_overlap_time", "Both at once")

enum device_use {
#define X(use, key, title) USE_##use,
	DEVICE_USES(X)
#undef X
	USE_COUNT
};

const struct series *device_use_series(enum device_use use);

struct use_visitor {
	void *context;
	/* The stretches of one use of one device are in order, and do not overlap. */
	void (*visit)(void *context, uint32_t device, enum device_use use, uint64_t start,
		      uint64_t end);
};

void device_uses_visit(const struct profile *profile, const struct query *query,
		       struct use_visitor visitor);
bool query_admits_queue(const struct profile *profile, const struct query *query,
			const struct operation *operation);

struct device_total {
	uint64_t time[USE_COUNT];
};

struct device_totals {
	VECTOR(struct device_total) by_device;
	uint64_t sum[USE_COUNT];
	size_t used; /* how many devices were */
};

void device_totals_init(struct device_totals *totals, const struct selection *selection);

static inline void device_totals_deinit(struct device_totals *totals)
{
	vector_free(&totals->by_device);
}

static inline bool profile_uses_devices(const struct profile *profile)
{
	return profile->devices.operations.count;
}

static inline struct context context_of_operation(const struct profile *profile,
						  const struct operation *operation)
{
	return (struct context){profile->threads.items[operation->thread].part, operation->thread,
				.subject = operation->name, .state = EVENT_STATE_ON_DEVICE,
				.queue = operation->queue};
}
