#include "engines/pmu/trial.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "engines/perf/access.h"
#include "engines/pmu/wishes.h"

#define WITHOUT_COUNTERS \
	"'attune collect hotspots' needs none, nor does 'hw-events --event page-faults'"

static int first_cpu(const struct event_variant *variant)
{
	for (int cpu = 0;
	     variant->pmu && CPU_COUNT(&variant->pmu->cpus) < CPU_SETSIZE && cpu < CPU_SETSIZE;
	     cpu++)
		if (CPU_ISSET(cpu, &variant->pmu->cpus))
			return cpu;
	return -1;
}

static int open_on_ourselves(const struct pmu_event *event, const struct event_variant *variant,
			     bool is_sampled, int leader)
{
	struct perf_event_attr attributes =
		is_sampled ? perf_event_attributes((struct perf_features){true}, event, variant,
						   NS_PER_MS)
			   : perf_counter_attributes(variant);
	bool is_shared = variant->pmu && variant->pmu->is_shared;
	return perf_open_in_group(attributes, is_shared ? -1 : 0, first_cpu(variant), leader, 0);
}

/* The kernel itself refuses a group that does not fit on the counters. */
static int try_in_group(const struct event_set *events, const struct pmu_event *event,
			const struct event_variant *variant, bool is_sampled)
{
	AUTO_VECTOR VECTOR(int) opened = {0};
	int code = 0;
	for (const struct pmu_event *other = events->items; other < event && event->group;
	     other++) {
		const struct event_variant *fellow =
			event_variant_on(other, MAX(first_cpu(variant), 0));
		if (other->group == event->group && fellow && !other->series.problem)
			vector_push(&opened,
				    open_on_ourselves(other, fellow, is_sampled,
						      opened.count ? opened.items[0] : -1));
	}
	if (*vector_push(&opened, open_on_ourselves(event, variant, is_sampled,
						    opened.count ? opened.items[0] : -1)) < 0)
		code = errno;
	vector_each(fd, &opened)
		close_descriptor(fd);
	return code;
}

/* Counted in user code alone, these would open and stay at 0. */
static bool happens_only_in_kernel(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_TRACEPOINT || attributes->exclude_user ||
	       (attributes->type == PERF_TYPE_SOFTWARE &&
		(attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static int try_variant(const struct event_set *events, struct pmu_event *event,
		       struct event_variant *variant, bool is_sampled)
{
	struct perf_event_attr *attributes = &variant->attributes;
	if (event->wants_precise && is_sampled && variant->pmu)
		attributes->precise_ip = MIN(variant->pmu->most_precise, 2U);
	for (bool was_refused = false;;) {
		int code = try_in_group(events, event, variant, is_sampled);
		bool is_refused = code == EACCES || code == EPERM;
		/* IBS and others like it cannot leave the kernel out. */
		if (code && was_refused && variant->pmu && !variant->pmu->is_of_cores)
			return EACCES;
		was_refused |= is_refused;
		if (is_refused && !attributes->exclude_kernel &&
		    !happens_only_in_kernel(attributes))
			attributes->exclude_kernel = 1;
		else if (code && !is_refused && event->wants_precise && attributes->precise_ip)
			attributes->precise_ip--;
		else
			return code;
	}
}

/* Some hypervisors offer counters that stand still. */
static bool counts_cycles(const struct pmu_event *event)
{
	struct perf_event_attr attributes = perf_counter_attributes(&event->variants[0]);
	attributes.disabled = 0;
	AUTO_CLOSE int fd = perf_open_event(attributes, 0, -1, 0);
	for (uint64_t end = clock_now() + NS_PER_MS / 50; clock_now() < end;)
		continue;
	struct perf_count count = perf_read_count(fd);
	return count.value || !count.time_running;
}

static struct error *explain(const struct pmu_event *event, int code, bool is_sampled)
{
	const struct event_variant *variant = &event->variants[0];
	if (code == EACCES || code == EPERM)
		return error_remedy(
			error_new("it needs privileges, with kernel.perf_event_paranoid at %ld",
				  perf_paranoid_level()),
			"run attune with sudo");
	if (code == EMFILE || code == ENOSYS)
		return perf_explain_refusal(code);
	if (is_sampled && variant->pmu && !variant->pmu->is_of_cores)
		return error_remedy(
			error_new("%s can be counted, but not sampled", variant->pmu->name),
			"give it to 'attune collect counter-monitor'");
	if (event->group && code != ENOENT)
		return error_remedy(error_new("the CPU cannot count it in this group"),
				    "make the group smaller");
	if (variant->attributes.precise_ip)
		return error_remedy(error_new("the CPU cannot sample it so precisely"),
				    "leave :p out");
	return error_remedy(error_new("this CPU does not offer it"),
			    "'attune doctor' lists the events");
}

static struct error *find_problem(const struct event_set *events, struct pmu_event *event,
				  bool is_sampled)
{
	if (!event->variant_count)
		return error_remedy(error_new(NO_COUNTERS), WITHOUT_COUNTERS);
	if (is_sampled && event->variants[0].pmu && event->variants[0].pmu->is_shared)
		return explain(event, EINVAL, is_sampled);
	size_t kept = 0;
	int code = 0;
	for (size_t i = 0; i < event->variant_count; i++) {
		int own = try_variant(events, event, &event->variants[i], is_sampled);
		code = own ?: code;
		if (!own)
			event->variants[kept++] = event->variants[i];
	}
	if (!kept)
		return explain(event, code, is_sampled);
	event->variant_count = kept;
	event->series.flags |= event->variants[0].attributes.precise_ip ? SERIES_IS_PRECISE : 0;
	if (text_equal(event->series.key, METRIC_CYCLES) && !counts_cycles(event))
		return error_remedy(error_new(NO_COUNTERS " that count"), WITHOUT_COUNTERS);
	return NULL;
}

struct error *event_try(struct event_set *events, struct pmu_event *event, bool is_sampled)
{
	struct error *error =
		event->series.problem ? NULL : find_problem(events, event, is_sampled);
	if (error)
		event->series.problem = arena_strdup(&events->machine.arena, error->message);
	return error;
}

struct error *event_set_prepare(struct event_set *events, const struct plan *plan)
{
	if (!plan->wishes && !plan->events.size)
		return NULL;
	pmu_machine_read(&events->machine, "");
	TRY(event_set_add_planned(events, plan));
	vector_each(event, events) {
		struct error *reason = event_try(events, event, !plan->monitoring);
		struct error *error =
			reason && event->is_required
				? error_remedy(error_new("cannot measure %s: %s",
							 event->series.flags & SERIES_WAS_NAMED
								 ? event->series.title
								 : event->series.key,
							 reason->message),
					       "%s", reason->remedy)
				: NULL;
		error_free(reason);
		TRY(error);
	}
	if ((plan->wishes & WISH_PIPELINE) && !events->formulas)
		return error_remedy(error_new("%s", events->pipeline_refusal),
				    "'attune collect hw-events' gives CPI and misses on any CPU");
	return NULL;
}
