/* What follows from several metrics and does not add up: CPI, latency, the top-down tree. */
#pragma once

#include "model/pipeline.h"
#include "query/formulas.h"
#include "query/metrics.h"

#define RATIO_CPI "cpi"
#define RATIO_IPC "ipc"
#define RATIO_LATENCY "average_latency"
#define RATIO_DEVICE_TIME "average_device_time"
#define RATIO_QUEUE_DELAY "average_queue_delay"
#define RATIO_BANDWIDTH "bandwidth"

struct ratio {
	const char *key, *title, *unit;
	uint32_t name;		 /* in the formulas */
	enum pipeline_node node; /* NODE_COUNT if it is none; a node's value is a percentage */
	size_t core_kind;
	bool is_of_devices;
};

struct ratio_input {
	uint32_t name, metric;
};

/* Those whose inputs are all among the metrics. Nodes are in preorder. */
struct ratios {
	struct ratio *items;
	size_t count, capacity;
	const struct metrics *metrics;
	struct formulas formulas;
	VECTOR(struct ratio_input) inputs;
	struct arena arena;
};

struct estimate {
	double value; /* NAN if there is none */
	bool is_rough;
};

/* `of_pipeline` is the fact of that result, or NULL. Borrows the metrics. */
MUST_CHECK struct error *ratios_init(struct ratios *ratios, const char *of_pipeline,
				     const struct metrics *metrics);
void ratios_deinit(struct ratios *ratios);

/* `amounts` and the `totals` that they are a part of are by metric, and `estimates` by ratio. */
void ratios_estimate(const struct ratios *ratios, const uint64_t *amounts, const uint64_t *totals,
		     struct estimate *estimates);
/* Whether an event's amount rests on too few samples. */
bool amount_is_rough(const struct metrics *metrics, const uint64_t *amounts, uint32_t metric);

static inline bool ratio_is_top_level(const struct ratio *ratio)
{
	return ratio->node != NODE_COUNT && pipeline_node(ratio->node)->parent == NODE_COUNT;
}
