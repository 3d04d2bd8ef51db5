/* The saved code that frames lie in, read once for each object. */
#pragma once

#include "query/profile.h"

/* A zeroed one is empty. */
struct code_cache {
	struct map by_object;
	struct arena arena;
};

/* Gives NULL if the frame's code was not saved. */
MUST_CHECK struct error *code_cache_find(struct code_cache *cache,
					 const struct profile_frame *frame,
					 const struct code_range **range);
void code_cache_deinit(struct code_cache *cache);

/* NULL if it has none there. */
static inline const struct line_run *line_run_at(const struct code_range *range, uint32_t offset)
{
	struct {
		const struct line_run *items;
		size_t count;
	} runs = {range->lines, range->line_count};
	return vector_floor(&runs, offset, offset);
}

static inline bool range_is_whole_function(const struct code_range *range)
{
	return range->code.size >= range->function.end.v - range->function.start.v;
}
