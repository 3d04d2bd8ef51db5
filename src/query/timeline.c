#include "query/timeline.h"

#include "base/text.h"
#include "query/critical_path.h"
#include "query/sync_objects.h"
#include "query/thread_lines.h"
#include "query/wakers.h"

/* An idle thread runs for less of its life than this, and has less of the critical path. */
enum {
	IDLE_PERCENT = 1
};

/* By digits, so that the time is in proportion to the number of ranks. Equals keep their order. */
static void sort_changes(struct timeline *timeline)
{
	enum {
		DIGIT_BITS = 11,
		DIGITS = 1 << DIGIT_BITS
	};
	uint64_t first = UINT64_MAX, last = 0;
	vector_each(change, &timeline->changes) {
		first = MIN(first, change->time);
		last = MAX(last, change->time);
	}
	AUTO_VECTOR typeof(timeline->changes) spare = {0};
	vector_extend_to(&spare, timeline->changes.count);
	for (int shift = 0; shift < 64 && last > first && (last - first) >> shift;
	     shift += DIGIT_BITS) {
		size_t starts[DIGITS + 1] = {0};
		vector_each(change, &timeline->changes)
			starts[((change->time - first) >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		vector_each(change, &timeline->changes)
			spare.items[starts[((change->time - first) >> shift) % DIGITS]++] = *change;
		typeof(spare) sorted = spare;
		spare = timeline->changes;
		timeline->changes = sorted;
	}
}

static void list_changes(struct timeline *timeline)
{
	vector_each(line, &timeline->threads)
		vector_each(segment, &line->segments)
			if (segment == line->segments.items ||
			    segment->activity != ACTIVITY_RUNNING ||
			    segment[-1].activity != ACTIVITY_RUNNING ||
			    segment_works(segment) != segment_works(segment - 1))
				vector_push(&timeline->changes,
					    (struct change){segment->start,
							    line - timeline->threads.items,
							    segment - line->segments.items});
	sort_changes(timeline);
}

static bool is_by_design(const struct profile *profile, const struct timeline *timeline,
			 const struct thread_line *line, const struct segment *wait)
{
	enum sync_kind kind = profile->subjects.items[wait->subject].sync_kind;
	enum thread_role role = profile->threads.items[line - timeline->threads.items].role;
	if (wait->activity != ACTIVITY_WAITING || (wait->flags & EVENT_DEADLOCKED))
		return false;
	/* Nobody means a thread to wait for a lock, a disk or a device, however little else it
	 * does. */
	if (sync_kind_is_lock(kind) || kind == SYNC_PAGE_FAULT || kind == SYNC_DEVICE ||
	    (kind == SYNC_FILE && role != THREAD_OF_RUNTIME))
		return false;
	if (kind == SYNC_WORK_QUEUE || kind == SYNC_PROFILER || role != THREAD_OF_APPLICATION)
		return true;
	return line->is_idle || (kind == SYNC_CHILD && wait->peer);
}

static void mark_idle_threads(const struct profile *profile, struct timeline *timeline)
{
	vector_each(line, &timeline->threads) {
		line->is_idle =
			line->cpu_time * 100 < (line_end(line) - line_start(line)) * IDLE_PERCENT &&
			line->critical_time * 100 <
				(timeline->end - timeline->start) * IDLE_PERCENT;
		segments_each(segment, line)
			if (is_by_design(profile, timeline, line, segment))
				segment->flags |= SEGMENT_IS_IDLE;
	}
}

/* Ranks that are not bound to CPUs of their own may each use all of their host's. */
static uint32_t count_cpus(const struct profile *profile)
{
	AUTO_FREE uint32_t *used = must_calloc(profile->parts.count, sizeof(*used));
	uint32_t count = 0;
	vector_each(part, &profile->parts) {
		const struct fact *facts = part->part->facts;
		uint32_t all = (uint16_t)facts[FACT_cpu_count].number;
		uint32_t own = (uint16_t)facts[FACT_usable_cpus].number ?: all ?: 1;
		uint32_t *of_host = &used[part->first_on_host];
		uint32_t left = all - MIN(all, *of_host);
		own = *of_host && all ? MIN(own, left) : own;
		*of_host += own;
		count += own;
	}
	return count;
}

struct error *timeline_create(struct profile *profile, struct timeline **created)
{
	struct timeline *timeline = *created = must_calloc(1, sizeof(*timeline));
	timeline->start = timeline->end = profile->start_time + profile->kept_from;
	vector_extend_to(&timeline->threads, profile->threads.count);
	vector_each(part, &profile->parts)
		TRY(thread_lines_read(profile, part, timeline));
	timeline->cpus = count_cpus(profile);
	sync_objects_name(profile, timeline);
	list_changes(timeline);
	const char *switches = profile->parts.items[0].part->facts[FACT_switches].text ?: "";
	timeline->is_traced = text_equal(switches, SWITCHES_SAMPLED);
	if (timeline->is_traced || text_equal(switches, SWITCHES_EXACT))
		wakers_infer(profile, timeline);
	critical_path_find(profile, timeline);
	mark_idle_threads(profile, timeline);
	return NULL;
}

void timeline_destroy(struct timeline *timeline)
{
	if (!timeline)
		return;
	vector_each(line, &timeline->threads)
		vector_free(&line->segments);
	vector_free(&timeline->threads);
	vector_free(&timeline->changes);
	vector_free(&timeline->critical_path);
	free(timeline);
}
