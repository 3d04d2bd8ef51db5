#include "query/gather/sample_runs.h"

enum {
	SHORTEST_RUN = 8,
	MOST_STRAYS_IN_RUN = 2048,
	CONTEXTS_PER_BAND = 32,
};

static void close_strays(struct context_runs *context)
{
	if (context->open.count)
		vector_push(&context->runs, context->open);
	context->open.count = context->room = 0;
}

static void open_strays(struct sample_runs *runs, uint32_t index, uint32_t metric)
{
	struct context_runs *context = &runs->contexts.items[index];
	close_strays(context);
	vector_extend_to(&runs->strays, index / CONTEXTS_PER_BAND + 1);
	struct arena *band = &runs->strays.items[index / CONTEXTS_PER_BAND];
	context->room = MIN(context->samples / 4 + SHORTEST_RUN, (uint64_t)MOST_STRAYS_IN_RUN);
	context->open = (struct run){.strays = ARENA_NEW(band, struct stray, context->room),
				     .metric = metric};
}

static void add_run(struct sample_runs *runs, uint32_t index, struct run run)
{
	vector_extend_to(&runs->contexts, index + 1);
	struct context_runs *context = &runs->contexts.items[index];
	context->samples += run.count;
	if (run.count >= SHORTEST_RUN) {
		vector_push(&context->runs, run);
		return;
	}
	if (context->open.count + run.count > context->room)
		open_strays(runs, index, run.metric);
	for (const struct sample *sample = run.first; sample < run.first + run.count; sample++)
		context->open.strays[context->open.count++] =
			(struct stray){sample->stack, sample->trait};
}

static void cut_into_runs(struct sample_runs *runs, struct scan *scan, uint32_t metric,
			  thread_id thread, struct sample_range samples)
{
	while (samples.first < samples.end) {
		const struct sample *sample = samples.first;
		uint32_t context = scan_trait(scan, thread, sample->trait)->context;
		uint64_t admitted = 0, value = 0;
		for (const struct known_trait *trait;
		     sample < samples.end &&
		     (trait = scan_trait(scan, thread, sample->trait))->context == context;) {
			uint64_t count = 0;
			for (uint32_t index = sample->trait;
			     sample < samples.end && sample->trait == index; sample++)
				count += stack_filter_admits(&scan->stacks, sample->stack);
			admitted += count;
			value += count * trait->value;
		}
		if (admitted && context != CONTEXT_REJECTED) {
			add_run(runs, context,
				(struct run){samples.first, NULL, sample - samples.first, metric});
			scan->threads[thread].is_present = true;
			scan->threads[thread].cpu_time += metric == KNOWN_cpu_time ? value : 0;
		}
		samples.first = sample;
	}
}

void sample_runs_find(struct sample_runs *runs, struct scan *scan)
{
	const struct profile *profile = scan->profile;
	for (uint32_t metric = 0; metric < profile->metrics.named_count; metric++) {
		for (thread_id thread = 0; thread < profile->threads.count; thread++) {
			struct sample_range samples =
				samples_between(profile, metric, thread, scan->begin, scan->end);
			if (samples.first < samples.end && scan_admits_thread(scan, thread))
				cut_into_runs(runs, scan, metric, thread, samples);
		}
		vector_each(context, &runs->contexts)
			close_strays(context);
	}
}

void sample_runs_release_before(struct sample_runs *runs, size_t context)
{
	while (runs->contexts_released < context) {
		vector_free(&runs->contexts.items[runs->contexts_released].runs);
		size_t band = runs->contexts_released++ / CONTEXTS_PER_BAND;
		if (runs->contexts_released % CONTEXTS_PER_BAND == 0 && band < runs->strays.count)
			arena_deinit(&runs->strays.items[band]);
	}
}

void sample_runs_deinit(struct sample_runs *runs)
{
	sample_runs_release_before(runs, runs->contexts.count);
	vector_each(band, &runs->strays)
		arena_deinit(band);
	vector_free(&runs->strays);
	vector_free(&runs->contexts);
}
