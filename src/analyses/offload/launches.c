/* Faults in how kernels are launched: too many and too small, or one at a time. */
#include "analyses/offload/offload.h"
#include "query/devices/views.h"
#include "query/stack_traits.h"

enum {
	TINY_KERNEL = 50000,
	MANY_LAUNCHES = 1000,
	/* After a longer gap, the host was doing something else than launching. */
	LONGEST_LAUNCH = 100000,
	FEW_WAITS = 10,
	HEAVY_PERCENT = 10,
};

void find_tiny_launches(const struct study *study)
{
	const struct device_index *index = &study->profile->devices;
	AUTO(ranking) struct ranking counts = {0}, works = {0}, costs = {0};
	AUTO(map) struct map example_by_name = {0};
	AUTO_FREE uint64_t *ends = must_calloc(index->devices.count, sizeof(*ends));
	vector_each(operation, &index->operations) {
		uint64_t *end = &ends[index->queues.items[operation->queue].device];
		uint64_t work = operation->end - operation->start,
			 gap = operation->start - MIN(*end, operation->start);
		*end = MAX(*end, operation->end);
		if (operation->is_transfer || operation->is_untimed || work >= TINY_KERNEL)
			continue;
		ranking_add(&counts, operation->name, 1);
		ranking_add(&works, operation->name, work);
		ranking_add(&costs, operation->name, work + MIN(gap, (uint64_t)LONGEST_LAUNCH));
		map_put_pointer(&example_by_name, operation->name, operation);
	}
	if (counts.total < MANY_LAUNCHES || share_of_run(study, costs.total) < HEAVY_PERCENT)
		return;
	const char *name = study->profile->subjects.items[costs.best].name;
	struct place issuer =
		operation_issuer(study->profile, map_get_pointer(&example_by_name, costs.best));
	findings_add(study->findings,
		     STUDY_TEXT(study, "Many tiny launches take %.0f%% of the time",
				share_of_run(study, costs.total)),
		     STUDY_TEXT(study,
				"%s kernels run for %s each on average, with %s between them; %s "
				"are of %s%s%s. "
				"Give each launch more to do, or fuse the kernels.",
				text_of_count(study->arena, counts.total),
				text_of_duration(study->arena,
						 (double)works.total / (double)counts.total),
				text_of_duration(study->arena, (double)(costs.total - works.total) /
								       (double)counts.total),
				text_of_count(study->arena, map_get(&counts.weights, costs.best)),
				name, issuer.function ? ", from " : "",
				issuer.function ? study_place_name(study, issuer) : ""));
	study_point_to(study, (struct evidence){"bottom-up", .metric = METRIC_CALLS,
						.filter = STUDY_TEXT(study, "kernel=%s", name)});
}

static int by_issue(const void *left, const void *right)
{
	const struct operation *a = *(const struct operation *const *)left,
			       *b = *(const struct operation *const *)right;
	return COMPARE(a->thread, b->thread) ?: COMPARE(a->queued, b->queued);
}

/* The wait between two kernels that a thread launched in turn into one queue, which keeps their
 * order anyway. NULL unless the first had one before it too, and so was alone. */
static const struct device_wait *wait_after(const struct profile *profile,
					    const struct operation *const *three)
{
	const struct operation *before = three[0], *kernel = three[1], *next = three[2];
	if (before->thread != next->thread || kernel->is_transfer || next->is_transfer ||
	    kernel->queue != next->queue || kernel->is_untimed || next->is_untimed ||
	    next->start < kernel->end)
		return NULL;
	const struct device_wait *earlier = device_wait_before(profile, kernel->thread,
							       kernel->queued),
				 *wait = device_wait_before(profile, kernel->thread, next->queued);
	return earlier && earlier->end >= before->queued && wait && wait->start >= kernel->queued
		       ? wait
		       : NULL;
}

void find_needless_waits(const struct study *study)
{
	const struct profile *profile = study->profile;
	AUTO_VECTOR operation_list issued = {0};
	vector_each(operation, &profile->devices.operations)
		vector_push(&issued, operation);
	vector_sort(&issued, by_issue);
	AUTO(ranking) struct ranking counts = {0}, gains = {0};
	AUTO(map) struct map stack_by_place = {0};
	for (size_t i = 0; i + 2 < issued.count; i++) {
		const struct device_wait *wait = wait_after(profile, issued.items + i);
		if (!wait)
			continue;
		const struct operation *kernel = issued.items[i + 1], *next = issued.items[i + 2];
		struct place place = stack_owner_place(profile, wait->stack);
		uint64_t key = pack_pair(place.function, place.line);
		ranking_add(&counts, key, 1);
		/* Without the wait, the host would have got on for as long as it lasted. */
		ranking_add(&gains, key, MIN(next->start - kernel->end, wait->end - wait->start));
		map_put(&stack_by_place, key, wait->stack + 1);
	}
	uint64_t count = map_get(&counts.weights, gains.best);
	if (count < FEW_WAITS || share_of_run(study, gains.best_weight) < NOTABLE_PERCENT)
		return;
	struct place place = stack_owner_place(profile, map_get(&stack_by_place, gains.best) - 1);
	findings_add(study->findings,
		     STUDY_TEXT(study, "Waiting after each launch costs up to %.0f%% of the time",
				share_of_run(study, gains.best_weight)),
		     STUDY_TEXT(study,
				"%s waits %s times for one kernel, reads nothing back, and "
				"launches the next, which leaves the device "
				"idle for %.3f s. A queue keeps its kernels in order, so unless "
				"the host reads shared memory in between, "
				"wait only after the last.",
				study_place_name(study, place), text_of_count(study->arena, count),
				ns_to_seconds(gains.best_weight)));
	study_point_to(study, (struct evidence){place.line ? "source" : "caller-callee",
						profile->functions.items[place.function].name,
						METRIC_DEVICE_WAIT_TIME});
}
