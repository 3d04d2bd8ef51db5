#include "query/devices/use.h"

const struct series *device_use_series(enum device_use use)
{
	static const struct series all[] = {
#define X(use, key, title) {0, EVENT_INTERVAL, key, title, UNIT_NANOSECONDS},
		DEVICE_USES(X)
#undef X
	};
	return &all[use];
}

bool query_admits_queue(const struct profile *profile, const struct query *query,
			const struct operation *operation)
{
	return !query->filters.count ||
	       filters_admit_queue(profile, query, operation->thread, operation->queue);
}

void device_uses_visit(const struct profile *profile, const struct query *query,
		       struct use_visitor visitor)
{
	const struct device_index *index = &profile->devices;
	/* How far each use of each device reaches. It has no gap after the latest start. */
	AUTO_FREE uint64_t(*reaches)[USE_COUNT] =
		must_calloc(index->devices.count, sizeof(*reaches));
	vector_each(operation, &index->operations) {
		if (!query_admits_queue(profile, query, operation))
			continue;
		uint32_t device = index->queues.items[operation->queue].device;
		uint64_t *reach = reaches[device];
		enum device_use own = operation->is_transfer ? USE_TRANSFERRING : USE_COMPUTING,
				other = operation->is_transfer ? USE_COMPUTING : USE_TRANSFERRING;
		array_each(use, ((const enum device_use[]){USE_OVERLAPPING, own, USE_BUSY})) {
			uint64_t start = MAX(operation->start, reach[*use]);
			uint64_t end = *use == USE_OVERLAPPING ? MIN(operation->end, reach[other])
							       : operation->end;
			if (start >= end)
				continue;
			visitor.visit(visitor.context, device, *use, start, end);
			reach[*use] = end;
		}
	}
}

struct adder {
	struct device_totals *totals;
	const struct selection *selection;
};

static void add_stretch(void *context, uint32_t device, enum device_use use, uint64_t start,
			uint64_t end)
{
	const struct adder *adder = context;
	uint64_t time = selection_overlap(adder->selection, start, end);
	adder->totals->by_device.items[device].time[use] += time;
	adder->totals->sum[use] += time;
}

void device_totals_init(struct device_totals *totals, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	*totals = (struct device_totals){0};
	vector_extend_to(&totals->by_device, profile->devices.devices.count);
	struct adder adder = {totals, selection};
	device_uses_visit(profile, selection->query, (struct use_visitor){&adder, add_stretch});
	vector_each(total, &totals->by_device)
		totals->used += total->time[USE_BUSY] > 0;
}
