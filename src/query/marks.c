#include "query/marks.h"

#include "base/text.h"

struct search {
	const struct profile *profile;
	const struct profile_part *part;
	series_id series;
	mark_list *marks;
};

static void add_marks(void *context, const struct event *events, size_t count)
{
	const struct search *search = context;
	uint64_t offset = search->part->part->facts[FACT_clock_offset].number;
	for (const struct event *event = events; event < events + count; event++) {
		if (event->series != search->series)
			continue;
		subject_id subject = search->part->subjects[event->subject];
		vector_push(search->marks,
			    (struct mark){event->time + offset - search->profile->start_time,
					  search->profile->subjects.items[subject].name});
	}
}

struct error *profile_list_marks(const struct profile *profile, mark_list *marks)
{
	vector_each(part, &profile->parts) {
		vector_each(series, &part->part->series) {
			struct search search = {profile, part, series->id, marks};
			if (series->shape == EVENT_MARKER && text_equal(series->key, SERIES_MARKS))
				TRY(part_scan_events(part->part, 0, UINT64_MAX,
						     (struct event_sink){&search, add_marks}));
		}
	}
	return NULL;
}
