#include "query/slices.h"

#include "base/parallel.h"

/* By trait, the first of those that differ from it only in value and CPU. */
static uint32_t *find_alike_traits(const struct event_index *events)
{
	uint32_t *alike = must_calloc(events->traits.count, sizeof(*alike));
	AUTO(interner) struct interner kinds = {0};
	AUTO_FREE uint32_t *firsts = must_calloc(events->traits.count, sizeof(*firsts));
	for (uint32_t index = 0; index < events->traits.count; index++) {
		struct sample_trait trait = events->traits.items[index];
		trait.value = trait.cpu = 0;
		bool is_new;
		uint32_t id = interner_add(&kinds, bytes_of(&trait, sizeof(trait)), &is_new);
		if (is_new)
			firsts[id - 1] = index;
		alike[index] = firsts[id - 1];
	}
	return alike;
}

static void settle(struct slice *slice, struct slice_sum *sum)
{
	if (sum->samples)
		vector_push(&slice->sums, *sum);
	*sum = (struct slice_sum){0};
}

struct slicer {
	const struct profile *profile;
	const uint32_t *alike;
};

static void fill(void *context, size_t index)
{
	const struct profile *profile = ((struct slicer *)context)->profile;
	const uint32_t *alike = ((struct slicer *)context)->alike;
	struct slice *slice = &profile->slices[index];
	AUTO_FREE struct slice_sum *running = must_calloc(profile->stacks.count, sizeof(*running));
	const struct sample_trait *traits = profile->events.traits.items;
	for (thread_id thread = 0; thread < profile->threads.count; thread++) {
		struct sample_range samples =
			samples_between(profile, KNOWN_cpu_time, thread, slice->begin, slice->end);
		uint64_t cpu_time = 0;
		for (const struct sample *sample = samples.first; sample < samples.end; sample++) {
			sample_read_ahead(sample);
			struct slice_sum *sum = &running[sample->stack];
			uint32_t trait = alike[sample->trait];
			uint64_t value = traits[sample->trait].value;
			if (sum->trait != trait)
				settle(slice, sum);
			*sum = (struct slice_sum){sample->stack, trait, sum->samples + 1,
						  sum->value + value};
			cpu_time += value;
		}
		slice->threads[thread] =
			(struct thread_share){samples.first < samples.end, cpu_time};
	}
	for (stack_id stack = 0; stack < profile->stacks.count; stack++)
		settle(slice, &running[stack]);
}

void slices_make(struct profile *profile)
{
	AUTO_FREE uint32_t *alike = find_alike_traits(&profile->events);
	uint64_t length = (profile->end_time - profile->start_time) / SLICE_COUNT;
	profile->slices = ARENA_NEW(&profile->arena, struct slice, SLICE_COUNT);
	for (size_t i = 0; i < SLICE_COUNT; i++) {
		uint64_t begin = profile->start_time + i * length;
		profile->slices[i] =
			(struct slice){begin, begin + length,
				       .threads = ARENA_NEW(&profile->arena, struct thread_share,
							    profile->threads.count)};
	}
	parallel_each(SLICE_COUNT, fill, &(struct slicer){profile, alike});
}

void slices_free(struct profile *profile)
{
	for (size_t i = 0; profile->slices && i < SLICE_COUNT; i++)
		vector_free(&profile->slices[i].sums);
}
