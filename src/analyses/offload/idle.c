/* What the threads that feed the devices did while none of those had work. */
#include "analyses/offload/offload.h"
#include "query/devices/use.h"
#include "query/stack_traits.h"
#include "query/timeline.h"

enum {
	HEAVY_PERCENT = 15
};

struct stretch {
	uint64_t start, end;
	uint64_t before; /* the length of all earlier ones */
};

typedef VECTOR(struct stretch) stretch_list;

/* The time in which any device was busy. */
static void join_operations(const struct device_index *index, stretch_list *busy)
{
	vector_push(busy, (struct stretch){0});
	vector_each(operation, &index->operations) {
		struct stretch *last = vector_last(busy);
		if (operation->start <= last->end)
			last->end = MAX(last->end, operation->end);
		else
			vector_push(busy, (struct stretch){operation->start, operation->end,
							   last->before + last->end - last->start});
	}
}

static uint64_t idle_until(const stretch_list *busy, uint64_t instant)
{
	const struct stretch *last = vector_floor(busy, start, instant);
	return last ? instant - last->before - (MIN(instant, last->end) - last->start) : instant;
}

static void rank_thread(const struct profile *profile, thread_id thread, const stretch_list *busy,
			struct ranking *functions)
{
	segments_each(segment, &profile->timeline->threads.items[thread]) {
		uint64_t idle =
			idle_until(busy, segment_end(segment)) - idle_until(busy, segment->start);
		if (!idle || !segment->stack || segment->activity == ACTIVITY_NONE ||
		    profile->subjects.items[segment->subject].sync_kind == SYNC_DEVICE ||
		    stack_is_in_driver(profile, segment->stack))
			continue;
		uint32_t owner = stack_owner(profile, segment->stack);
		const struct profile_function *function = &profile->functions.items[owner];
		if (function->module && !function->is_system)
			ranking_add(functions, owner, idle);
	}
}

void find_idle_device(const struct study *study)
{
	const struct profile *profile = study->profile;
	if (!profile->timeline)
		return;
	AUTO_VECTOR stretch_list busy = {0};
	join_operations(&profile->devices, &busy);
	/* Threads run at the same time, so the worst one's time is what the devices have lost. */
	uint64_t function = 0, lost = 0;
	for (thread_id thread = 1; thread < profile->threads.count; thread++) {
		AUTO(ranking) struct ranking functions = {0};
		if (profile->devices.has_issued[thread])
			rank_thread(profile, thread, &busy, &functions);
		function = functions.best_weight > lost ? functions.best : function;
		lost = MAX(lost, functions.best_weight);
	}
	if (share_of_run(study, lost) < HEAVY_PERCENT)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "The device sits idle while %s runs",
				study_function_name(study, function)),
		     STUDY_TEXT(study,
				"That is %.3f s, %.0f%% of the elapsed time, of %.3f s without "
				"work in all. Give the device its next work "
				"first and do this meanwhile, or move it to the device.",
				ns_to_seconds(lost), share_of_run(study, lost),
				ns_to_seconds(idle_until(&busy, profile->end_time) -
					      idle_until(&busy, profile->start_time))));
	study_point_to(study, (struct evidence){"source", profile->functions.items[function].name,
						known_metric_key(KNOWN_wall_time)});
}
