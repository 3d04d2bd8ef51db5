#include "query/spans.h"

#include "query/timeline.h"

/* A sample of an event is an instant, and this makes it wide enough to find. */
enum {
	LENGTH_OF_EVENT = 10000
};

struct walk_of_spans {
	struct window *window;
	const struct task_choice *tasks;
	struct span_visitor visitor;
};

static void offer(const struct walk_of_spans *walk, struct span span)
{
	struct window *window = walk->window;
	span.start = MAX(span.start, window->begin);
	span.end = MIN(span.end, window->end);
	if (span.start >= span.end)
		return;
	struct task_stretch stretch = stretch_at(walk->tasks, span.context.thread, span.end - 1);
	span.context.task = stretch.task;
	span.context.frame = stretch.frame;
	if (stretch.is_chosen &&
	    filters_admit_context(window->profile, window->query, &span.context) &&
	    stack_filter_admits(&window->stacks, span.stack))
		walk->visitor.visit(walk->visitor.context, &span);
}

static void offer_samples(const struct walk_of_spans *walk, thread_id thread, uint32_t metric)
{
	const struct profile *profile = walk->window->profile;
	struct sample_range samples = samples_between(profile, metric, thread, walk->window->begin,
						      walk->window->end + 1);
	uint64_t last = 0;
	for (const struct sample *sample = samples.first; sample < samples.end; sample++) {
		const struct sample_trait *trait = &profile->events.traits.items[sample->trait];
		uint64_t length = metric == KNOWN_cpu_time ? trait->value : LENGTH_OF_EVENT;
		/* A timer is never quite on time, and a gap would cut all the callers in two. */
		bool touches = sample->time - last <= length + length / 2;
		offer(walk, (struct span){touches ? last : sample->time - length,
					  sample->time,
					  sample->stack,
					  {trait->part, thread, trait->cpu, trait->subject,
					   .role = trait->role}});
		last = sample->time;
	}
}

void spans_visit(struct window *window, const struct task_choice *tasks, thread_id thread,
		 uint32_t metric, struct span_visitor visitor)
{
	const struct profile *profile = window->profile;
	struct walk_of_spans walk = {window, tasks, visitor};
	if (!profile->timeline || metric >= profile->metrics.known_count) {
		offer_samples(&walk, thread,
			      metric < profile->metrics.known_count ? KNOWN_cpu_time : metric);
		return;
	}
	segments_between(segment, &profile->timeline->threads.items[thread], window->begin,
			 window->end)
		if (segment->activity != ACTIVITY_NONE)
			offer(&walk,
			      (struct span){segment->start, segment_end(segment), segment->stack,
					    context_of_segment(profile, thread, segment)});
}
