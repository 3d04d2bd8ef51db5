#include "query/loop_frames.h"

#include <inttypes.h>

#include "base/text.h"
#include "query/code_cache.h"
#include "query/path.h"
#include "symbols/loops.h"

struct placed_loop {
	frame_id witness;      /* the first frame that was found in it */
	uint32_t shared_depth; /* how many functions all its frames start with */
	uint32_t depth;	       /* of the one that it is written in */
	struct place place;    /* has no function until that is settled */
};

struct function_loops {
	const struct code_range *range;
	struct loop_map map;
	struct placed_loop *placed;
};

struct frame_loops {
	struct function_loops *function;
	uint32_t innermost; /* an index + 1 */
};

struct weaver {
	struct profile *profile;
	struct code_cache code;
	struct map loops_by_range, function_by_loop;
	struct frame_loops *frames;
	struct arena arena;
};

static void weaver_deinit(struct weaver *weaver)
{
	map_each(entry, &weaver->loops_by_range)
		loop_map_deinit(&((struct function_loops *)entry->pointer)->map);
	map_deinit(&weaver->loops_by_range);
	map_deinit(&weaver->function_by_loop);
	code_cache_deinit(&weaver->code);
	arena_deinit(&weaver->arena);
}

static struct function_loops *loops_in(struct weaver *weaver, const struct code_range *range)
{
	struct function_loops *loops = map_get_pointer(&weaver->loops_by_range, (uintptr_t)range);
	if (!loops) {
		loops = ARENA_NEW(&weaver->arena, struct function_loops, 1);
		loops->range = range;
		loop_map_init(&loops->map, range);
		loops->placed =
			ARENA_NEW(&weaver->arena, struct placed_loop, loops->map.loops.count);
		map_put_pointer(&weaver->loops_by_range, (uintptr_t)range, loops);
	}
	return loops;
}

static struct place place_in(const struct profile *profile, frame_id frame, uint32_t depth)
{
	return profile->places.items[profile->frames.items[frame].first_place + depth];
}

static void hear_of_frame(const struct profile *profile, struct placed_loop *loop, frame_id frame)
{
	uint32_t depth = profile->frames.items[frame].depth, shared = 1;
	if (!loop->witness)
		*loop = (struct placed_loop){frame, depth};
	while (shared < MIN(depth, loop->shared_depth) &&
	       place_in(profile, frame, shared).function ==
		       place_in(profile, loop->witness, shared).function)
		shared++;
	loop->shared_depth = shared;
}

static struct error *survey_frame(struct weaver *weaver, frame_id id)
{
	struct profile_frame *frame = &weaver->profile->frames.items[id];
	const struct code_range *range;
	TRY(code_cache_find(&weaver->code, frame, &range));
	frame->hides_loops = !range || !range_is_whole_function(range) || range->isa == ISA_OTHER;
	if (frame->hides_loops)
		return NULL;
	struct function_loops *loops = loops_in(weaver, range);
	const struct listed_instruction *instruction =
		instruction_holding(range, &loops->map.instructions, frame->frame.address);
	weaver->frames[id] =
		(struct frame_loops){loops, loops->map.loop_by_block.items[instruction->block]};
	for (uint32_t loop = weaver->frames[id].innermost; loop;
	     loop = loops->map.loops.items[loop - 1].outer)
		hear_of_frame(weaver->profile, &loops->placed[loop - 1], id);
	return NULL;
}

/* Of the functions that are inlined there, the last to start before its line in that file. */
static bool find_owner(const struct profile *profile, struct placed_loop *loop, uint32_t file,
		       uint32_t line)
{
	uint32_t latest = 0;
	bool is_found = false;
	for (uint32_t depth = 0; file && depth < loop->shared_depth; depth++) {
		const struct profile_function *function =
			&profile->functions.items[place_in(profile, loop->witness, depth).function];
		if (function->file == file && function->line <= line && function->line >= latest) {
			latest = function->line;
			loop->depth = depth;
			is_found = true;
		}
	}
	return is_found;
}

/* The copies of one loop, as for vectors and the rest, are one function. */
static uint32_t function_for(struct weaver *weaver, struct place place, uint64_t address)
{
	struct profile *profile = weaver->profile;
	uint64_t key = pack_pair(place.function, place.line ?: ~(uint32_t)address);
	if (!map_get(&weaver->function_by_loop, key)) {
		struct profile_function loop = profile->functions.items[place.function];
		loop.name = place.line ? arena_format(&profile->arena,
						      "[Loop at line %" PRIu32 " in %s]",
						      place.line, loop.name)
				       : arena_format(&profile->arena, "[Loop@0x%" PRIx64 " in %s]",
						      address, loop.name);
		loop.symbol = NULL;
		loop.line = place.line;
		map_put(&weaver->function_by_loop, key, profile->functions.count);
		vector_push(&profile->functions, loop);
	}
	return map_get(&weaver->function_by_loop, key);
}

static const struct placed_loop *settle(struct weaver *weaver, const struct function_loops *loops,
					uint32_t index)
{
	const struct profile *profile = weaver->profile;
	struct placed_loop *placed = &loops->placed[index];
	if (placed->place.function)
		return placed;
	const struct loop *loop = &loops->map.loops.items[index];
	uint32_t line = 0;
	array_each(offset, ((const uint32_t[]){loop->latch, loop->start})) {
		const struct line_run *run = line_run_at(loops->range, *offset);
		if (!line && run &&
		    find_owner(profile, placed, profile_file_id(profile, run->file), run->line))
			line = run->line;
	}
	placed->place = place_in(profile, placed->witness, placed->depth);
	placed->place.line = line;
	placed->place.kind = CODE_KIND_LOOP;
	placed->place.function =
		function_for(weaver, placed->place, loops->range->start.v + loop->start);
	return placed;
}

/* Its new places go to `woven`. A loop's line is that at which the frame is in it. */
static void weave_frame(struct weaver *weaver, frame_id id, struct profile_frame *woven)
{
	struct profile *profile = weaver->profile;
	const struct function_loops *loops = weaver->frames[id].function;
	AUTO_VECTOR VECTOR(const struct placed_loop *) nest = {0};
	for (uint32_t loop = weaver->frames[id].innermost; loop;
	     loop = loops->map.loops.items[loop - 1].outer)
		vector_push(&nest, settle(weaver, loops, loop - 1));
	uint32_t first = profile->places.count;
	for (uint32_t depth = 0; depth < woven->depth; depth++) {
		struct place own = *vector_push(&profile->places, place_in(profile, id, depth));
		while (nest.count && (*vector_last(&nest))->depth <= depth) {
			struct place loop = nest.items[--nest.count]->place;
			loop.file = own.file;
			loop.line = own.line;
			if (loop.function != vector_last(&profile->places)->function)
				vector_push(&profile->places, loop);
		}
	}
	woven->first_place = first;
	woven->depth = profile->places.count - first;
}

struct error *profile_show_loops(struct profile *profile, enum loop_mode mode)
{
	if (mode == LOOPS_HIDDEN)
		return NULL;
	if (!profile->is_sampled)
		return error_remedy(error_new("this result has no samples of instructions, so it "
					      "knows no loops"),
				    "collect hotspots for --loop-mode");
	AUTO(weaver) struct weaver weaver = {profile};
	weaver.frames = ARENA_NEW(&weaver.arena, struct frame_loops, profile->frames.count);
	for (frame_id id = 1; id < profile->frames.count; id++)
		TRY(survey_frame(&weaver, id));
	size_t size = profile->frames.count * sizeof(*profile->frames.items);
	struct profile_frame *woven = arena_copy(&weaver.arena, profile->frames.items, size);
	for (frame_id id = 1; id < profile->frames.count; id++)
		if (weaver.frames[id].innermost)
			weave_frame(&weaver, id, &woven[id]);
	memcpy(profile->frames.items, woven, size);
	for (stack_id id = 1; id < profile->stacks.count; id++) {
		struct profile_stack *stack = &profile->stacks.items[id];
		stack->first_place = woven[stack->frame].first_place;
		stack->depth = woven[stack->frame].depth;
		stack->place_count =
			profile->stacks.items[stack->callers].place_count + stack->depth;
	}
	profile->recent_path->steps.count = 0;
	profile->loop_mode = mode;
	if (mode == LOOPS_ONLY)
		profile->place_of_no_loop =
			profile_add_stand_in(profile, "[Outside any loop]", false);
	return NULL;
}
