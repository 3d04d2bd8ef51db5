#include "query/marks.h"

#include "base/text.h"

struct search {
	const struct profile *profile;
	const struct profile_part *part;
	series_id series;
	marker_visitor *visit;
	void *context;
};

static void visit_markers(void *context, const struct event *events, size_t count)
{
	const struct search *search = context;
	uint64_t offset = search->part->part->facts[FACT_clock_offset].number;
	for (const struct event *event = events; event < events + count; event++) {
		if (event->series != search->series)
			continue;
		struct event marker = *event;
		marker.time += offset;
		marker.thread = part_thread(search->part, event->thread);
		marker.subject = search->part->subjects[event->subject];
		search->visit(search->context, search->profile, &marker);
	}
}

struct error *profile_visit_markers(const struct profile *profile, const char *key,
				    marker_visitor *visit, void *context)
{
	vector_each(part, &profile->parts) {
		vector_each(series, &part->part->series) {
			struct search search = {profile, part, series->id, visit, context};
			if (series->shape == EVENT_MARKER && text_equal(series->key, key))
				TRY(part_scan_events(part->part, 0, UINT64_MAX,
						     (struct event_sink){&search, visit_markers}));
		}
	}
	return NULL;
}

static void add_mark(void *marks, const struct profile *profile, const struct event *event)
{
	vector_push((mark_list *)marks,
		    (struct mark){event->time - profile->start_time,
				  profile->subjects.items[event->subject].name});
}

struct error *profile_list_marks(const struct profile *profile, mark_list *marks)
{
	return profile_visit_markers(profile, SERIES_MARKS, add_mark, marks);
}
