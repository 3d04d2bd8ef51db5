#include "query/marks.h"

#include "base/text.h"

void profile_visit_markers(const struct profile *profile, const char *key, marker_visitor *visit,
			   void *context)
{
	vector_each(track, &profile->events.tracks)
		if (track->series->shape == EVENT_MARKER && text_equal(track->series->key, key))
			vector_each(event, &track->events)
				visit(context, profile, event);
}

static void add_mark(void *marks, const struct profile *profile, const struct event *event)
{
	vector_push((mark_list *)marks,
		    (struct mark){event->time - profile->start_time,
				  profile->subjects.items[event->subject].name});
}

void profile_list_marks(const struct profile *profile, mark_list *marks)
{
	profile_visit_markers(profile, SERIES_MARKS, add_mark, marks);
}
