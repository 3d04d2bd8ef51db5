#include "runtimes/v8/compilations.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "binary/x86.h"
#include "runtimes/v8/deopt_points.h"

#define CALL_THROUGH_ROOTS BYTES_LITERAL("\x41\xff\x55")

enum {
	ALIGNMENT = 32,
	SEARCH_STEP = 4096,
	LARGEST_CODE = 2 << 20,
	HEADER_OWNER = 8,
	CODE_START = 40,
	KIND_MASK = 15,
	INLINING_SIZE = 16,
	MOST_INLININGS = 4096,
	DEEPEST_INLINING = 64,
	/* Only a full collection frees code, and what takes its place must then grow hot again. */
	CHECK_PERIOD = 20 * NS_PER_MS,
	BARREN_PERIOD = NS_PER_SECOND,
};

void compilation_destroy(struct compilation *compilation)
{
	buffer_deinit(&compilation->code);
	vector_free(&compilation->positions);
	vector_free(&compilation->inlinings);
	free(compilation);
}

/* WebAssembly's code has no headers, and may be large. */
static bool is_barren(const struct isolate *isolate, uint64_t address, uint64_t time)
{
	uint64_t since = map_get(&isolate->barren_pages, address / SEARCH_STEP);
	return since && time < since + BARREN_PERIOD;
}

/* A header leads to a Code object, which leads back. Returns the start of the code, or 0. */
static uint64_t search_header(const struct isolate *isolate, uint64_t pc, uint64_t time,
			      uint64_t *owner)
{
	struct v8_heap *heap = isolate->heap;
	uint64_t header_size = heap->layout.code_header, words[SEARCH_STEP / sizeof(uint64_t)];
	uint64_t header = pc - pc % ALIGNMENT - header_size, loaded = 0;
	for (; pc - header < LARGEST_CODE; header -= ALIGNMENT) {
		uint64_t page = header - header % SEARCH_STEP;
		if (page != loaded &&
		    (is_barren(isolate, page, time) ||
		     !remote_read(&heap->runtime->memory, loaded = page, words, sizeof(words))))
			return 0;
		const uint64_t *fields = &words[(header - page) / sizeof(uint64_t)];
		*owner = header - page + HEADER_OWNER < SEARCH_STEP ? fields[1] : 0;
		if (v8_is_object(fields[0]) &&
		    v8_word(heap, *owner, CODE_START) == header + header_size)
			return header + header_size;
	}
	return 0;
}

static void read_optimised(struct isolate *isolate, struct compilation *compilation,
			   uint64_t details)
{
	struct v8_heap *heap = isolate->heap;
	const struct v8_layout *layout = &heap->layout;
	uint64_t shared = v8_element(heap, details, layout->inlinings_index - 1);
	uint64_t literals = v8_element(heap, details, layout->literals_index);
	AUTO(buffer) struct buffer inlinings = {0};
	if (!v8_bytes(heap, v8_element(heap, details, layout->inlinings_index), ARRAY_START,
		      &inlinings) ||
	    inlinings.count > (size_t)MOST_INLININGS * INLINING_SIZE)
		return;
	compilation->function = functions_find_at(
		isolate,
		layout->release.has_wrapped_owner ? v8_word(heap, shared, SHARED_DATA) : shared);
	for (struct cursor cursor = cursor_over(buffer_bytes(&inlinings)); cursor_left(&cursor);) {
		struct source_position call = position_unpack(take_u64(&cursor));
		int32_t index = (int32_t)take_u64(&cursor);
		vector_push(&compilation->inlinings,
			    (struct inlining){
				    index < 0 ? compilation->function
					      : functions_find_at(
							isolate, v8_element(heap, literals, index)),
				    call});
	}
}

/* Up to the end of its first call. */
static uint32_t size_of_prologue(struct bytes code)
{
	uint32_t size = 0;
	struct x86_instruction instruction;
	do {
		instruction = x86_decode(bytes_after(code, size));
		size += instruction.size;
	} while (instruction.size && !x86_is_call(instruction));
	return size;
}

static struct compilation *describe(struct isolate *isolate, uint64_t start, uint64_t owner)
{
	static const char *const tiers[] = {"baseline", TIER_MAGLEV, "TurboFan"};
	struct v8_heap *heap = isolate->heap;
	const struct v8_release *release = &heap->layout.release;
	uint32_t size = v8_int(heap, owner, release->code_size);
	uint32_t tier =
		(v8_int(heap, owner, release->code_flags) & KIND_MASK) - heap->layout.baseline_kind;
	uint64_t details = v8_word(heap, owner, release->code_details);
	uint64_t table = v8_word(heap, owner, release->code_positions);
	struct compilation *compilation = must_calloc(1, sizeof(*compilation));
	*compilation = (struct compilation){start, owner,
					    .tier = tier < ARRAY_SIZE(tiers) ? tiers[tier] : NULL,
					    .is_baseline = tier == 0};
	remote_read_some(&heap->runtime->memory, start, MIN(size, (uint32_t)LARGEST_CODE),
			 &compilation->code);
	if (!compilation->tier)
		return compilation;
	if (!(compilation->is_baseline
		      ? positions_read_baseline(heap, table, details, &compilation->positions)
		      : positions_read(heap, table, &compilation->positions)))
		compilation->positions.count = 0;
	if (compilation->is_baseline) {
		compilation->bytecode = details;
		compilation->prologue_size = size_of_prologue(buffer_bytes(&compilation->code));
	} else {
		read_optimised(isolate, compilation, details);
		compilation->is_rough = release->has_known_deopt_points && tier == 1;
	}
	if (compilation->is_rough) {
		compilation->positions.count = compilation->inlinings.count = 0;
		deopt_points_read(isolate, compilation, details);
	}
	return compilation;
}

static bool holds(const struct compilation *compilation, uint64_t pc)
{
	return pc - compilation->start < compilation->code.count;
}

/* In the place of those that it overlaps. */
static void insert(struct isolate *isolate, struct compilation *compilation)
{
	__auto_type all = &isolate->compilations;
	const struct code_start *before = vector_floor(all, address, compilation->start);
	size_t first =
		before ? before - all->items + !holds(before->compilation, compilation->start) : 0;
	size_t end = first;
	while (end < all->count &&
	       all->items[end].address < compilation->start + compilation->code.count)
		vector_push(&isolate->replaced, all->items[end++].compilation);
	vector_reserve(all, all->count + 1);
	memmove(all->items + first + 1, all->items + end, (all->count - end) * sizeof(*all->items));
	all->items[first] = (struct code_start){compilation->start, compilation};
	all->count += first + 1 - end;
}

static bool is_still_there(struct v8_heap *heap, const struct compilation *compilation)
{
	uint64_t header = compilation->start - heap->layout.code_header;
	return remote_word(&heap->cached, header + HEADER_OWNER) == compilation->owner;
}

struct compilation *v8_compilation_at(struct isolate *isolate, uint64_t pc, uint64_t time,
				      bool is_in_doubt)
{
	struct v8_heap *heap = isolate->heap;
	const struct code_start *nearest = vector_floor(&isolate->compilations, address, pc);
	struct compilation *known =
		nearest && holds(nearest->compilation, pc) ? nearest->compilation : NULL;
	if (known && !is_in_doubt && time < known->checked_at + CHECK_PERIOD)
		return known;
	if (known && !is_in_doubt && is_still_there(heap, known)) {
		known->checked_at = time;
		return known;
	}
	uint64_t owner, start = search_header(isolate, pc, time, &owner);
	if (!start && !is_barren(isolate, pc, time))
		map_put(&isolate->barren_pages, pc / SEARCH_STEP, time);
	struct compilation *found = start ? describe(isolate, start, owner) : NULL;
	if (found && holds(found, pc)) {
		found->checked_at = time;
		insert(isolate, found);
		return found;
	}
	/* Nothing has taken the place of one that is gone, so the sample came before. */
	if (found)
		compilation_destroy(found);
	return known;
}

/* Fills `lines` from its end, and returns the outermost. It stops at what is not known. */
static struct method_line *lines_at(const struct compilation *compilation,
				    struct source_position position, struct method_line *end)
{
	struct method_line *first = end;
	for (int depth = 0; position.inlining >= 0; depth++) {
		const struct inlining *inlining =
			(size_t)position.inlining < compilation->inlinings.count
				? &compilation->inlinings.items[position.inlining]
				: NULL;
		if (!inlining || depth == DEEPEST_INLINING - 1) {
			*--end = (struct method_line){compilation->function->object};
			return end;
		}
		if (inlining->function)
			*--first = function_line_at(inlining->function, position.character);
		else
			first = end;
		position = inlining->call;
	}
	*--first = function_line_at(compilation->function, position.character);
	return first;
}

static void list(const struct runtime *runtime, const struct compilation *compilation)
{
	AUTO(code_listing) struct code_listing listing = {{compilation->start}};
	put_bytes(&listing.code, buffer_bytes(&compilation->code));
	struct method_line lines[DEEPEST_INLINING], *innermost = &lines[DEEPEST_INLINING - 1];
	vector_push(&listing.lines,
		    (struct listed_line){
			    0, {compilation->function->object, compilation->function->line}});
	vector_each(entry, &compilation->positions) {
		lines_at(compilation, entry->position, innermost + 1);
		struct listed_line *last = vector_last(&listing.lines);
		if (entry->offset <= (int32_t)last->offset)
			last->place = *innermost;
		else if (innermost->method != last->place.method ||
			 innermost->line != last->place.line)
			vector_push(&listing.lines,
				    (struct listed_line){entry->offset, *innermost});
	}
	runtime->host.add_listing(runtime->host.context, compilation->object, &listing);
}

/* A frame that is to be deoptimised returns to an exit after the code, which has no position. */
static bool returns_to_exit(const struct compilation *compilation, uint32_t offset)
{
	return !compilation->is_baseline && compilation->positions.count &&
	       (int32_t)offset > vector_last(&compilation->positions)->offset &&
	       bytes_start_with(bytes_after(buffer_bytes(&compilation->code), offset + 1),
				CALL_THROUGH_ROOTS);
}

static void announce_frame(const struct runtime *runtime, const struct compilation *compilation,
			   struct frame frame, bool is_exact)
{
	uint32_t offset = frame.address.v - compilation->start;
	const struct position_entry *entry =
		vector_floor(&compilation->positions, offset, (int32_t)offset);
	struct method_line lines[DEEPEST_INLINING], *end = lines + DEEPEST_INLINING,
						    *first = end - 1;
	*first = (struct method_line){compilation->function->object};
	if (entry && (is_exact || !returns_to_exit(compilation, offset)))
		first = lines_at(compilation, entry->position, end);
	else if (!entry && compilation->positions.count)
		first->line = compilation->function->line;
	runtime->host.add_frame(runtime->host.context, frame, first, end - first);
}

struct frame compilation_frame(struct isolate *isolate, struct compilation *compilation,
			       uint64_t pc, bool is_exact)
{
	const struct runtime *runtime = isolate->heap->runtime;
	const struct v8_function *function = compilation->function;
	if (!compilation->object)
		compilation->object = runtime->host.add_code(
			runtime->host.context,
			&(struct code_object){
				.kind = OBJECT_JIT,
				.path = function->script->path,
				.function = function->name,
				.tier = compilation->tier,
				.flags = (function->script->is_of_node ? OBJECT_IS_SYSTEM : 0) |
					 (compilation->is_rough ? OBJECT_HAS_ROUGH_LINES : 0)});
	struct frame frame = {compilation->object, {address_of_call(pc, !is_exact)}};
	if (!runtime->host.has_frame(runtime->host.context, frame))
		announce_frame(runtime, compilation, frame, is_exact);
	compilation->allowance += code_earned_by_frame(is_exact);
	if (!compilation->is_listed && compilation->allowance >= compilation->code.count) {
		compilation->is_listed = true;
		list(runtime, compilation);
	}
	return frame;
}
