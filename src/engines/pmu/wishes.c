#include "engines/pmu/wishes.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"
#include "engines/pmu/cpu_models.h"
#include "engines/pmu/names.h"
#include "engines/pmu/specs.h"

static void add_cpi(struct event_set *events, bool is_required)
{
	size_t first = events->count;
	event_set_add_known(events, "cycles", METRIC_CYCLES, "Cycles")->is_required |= is_required;
	event_set_add_known(events, "instructions", METRIC_INSTRUCTIONS, "Instructions");
	for (struct pmu_event *event = events->items + first; event <= vector_last(events); event++)
		event->period = text_equal(event->series.key, METRIC_CYCLES)
					? CYCLES_PER_SAMPLE
					: INSTRUCTIONS_PER_SAMPLE;
}

/* Intel's PEBS, which from Golden Cove on needs a leader; or else AMD's IBS, counting operations.
 */
static void add_loads(struct event_set *events)
{
	struct pmu_machine *machine = &events->machine;
	struct pmu_event leader = {
		{.key = "load_leader", .title = "mem-loads-aux", .unit = UNIT_EVENTS},
		.group = ++events->groups,
		.only_leads = true};
	struct pmu_event loads = {
		{.key = METRIC_SLOW_LOADS, .title = "Slow loads", .unit = "loads", SERIES_OF_EVENT},
		.group = leader.group,
		.detail = DETAIL_LOAD};
	const char *terms = arena_format(&machine->arena, "mem-loads,ldlat=%d", LEAST_LATENCY);
	vector_each(pmu, &machine->pmus) {
		if (pmu->is_of_cores && pmu->most_precise) {
			error_free(event_add_encoded(&leader, pmu, "mem-loads-aux"));
			error_free(event_add_encoded(&loads, pmu, terms));
		}
	}
	for (size_t i = 0; i < loads.variant_count; i++)
		loads.variants[i].attributes.precise_ip =
			MIN(loads.variants[i].pmu->most_precise, 2U);
	const struct pmu *ibs = pmu_named(machine, "ibs_op");
	if (ibs && !loads.variant_count)
		error_free(event_add_encoded(&loads, ibs, "cnt_ctl=1"));
	if (!loads.variant_count && machine->core_kinds)
		loads.series.problem = "this CPU offers neither PEBS nor IBS";
	if (leader.variant_count)
		vector_push(events, leader);
	vector_push(events, loads);
}

static void add_memory(struct event_set *events)
{
	static const char *const misses[][3] = {
		{"L1-dcache-load-misses", METRIC_L1_MISSES, "L1 misses"},
		{"LLC-load-misses", METRIC_LLC_MISSES, "LLC misses"},
		{"dTLB-load-misses", METRIC_TLB_MISSES, "TLB misses"}};
	array_each(miss, misses)
		event_set_add_known(events, (*miss)[0], (*miss)[1], (*miss)[2]);
	add_loads(events);
	struct pmu_event *faults =
		event_set_add_known(events, "page-faults", METRIC_PAGE_FAULTS, "Page faults");
	faults->detail = DETAIL_ADDRESS;
	faults->is_required = true;
}

static void add_some_counters(struct event_set *events)
{
	add_cpi(events, true);
	event_set_add_known(events, "branch-misses", "branch_misses", "Branch misses");
	event_set_add_known(events, "cache-misses", "cache_misses", "Cache misses");
}

struct error *event_set_add_planned(struct event_set *events, const struct plan *plan)
{
	for (struct cursor specs = cursor_over(plan->events); cursor_left(&specs);)
		TRY(event_set_add_spec(events, take_cstr(&specs)));
	size_t named = events->count;
	if ((plan->wishes & WISH_SOME_COUNTERS) && !named)
		add_some_counters(events);
	if (plan->wishes & (WISH_CPI | WISH_PIPELINE | WISH_PIPELINE_TOP))
		add_cpi(events, plan->wishes & WISH_PIPELINE);
	if (plan->wishes & (WISH_PIPELINE | WISH_PIPELINE_TOP))
		cpu_models_add_pipeline(events, !(plan->wishes & WISH_PIPELINE));
	if (plan->wishes & WISH_MEMORY)
		add_memory(events);
	for (size_t i = named; i < events->count; i++) {
		uint64_t *period = &events->items[i].period;
		*period = *period ? *period * plan->interval / NS_PER_MS | 1 : 0;
	}
	return NULL;
}
