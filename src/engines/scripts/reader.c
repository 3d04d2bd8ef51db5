#include "engines/scripts/reader.h"

#include "base/memory.h"
#include "base/vector.h"
#include "engines/memory.h"
#include "engines/scripts/steps.h"

/* Each read is a system call, and an object's fields lie together. */
enum {
	LINE_SIZE = 512,
	LINE_COUNT = 64,
};

struct script_reading {
	struct script_walk walk; /* first, as its calls get only that */
	struct script_book *book;
	const struct snapshot *snapshot;
	VECTOR(struct script_frame) frames;
	uint64_t line_addresses[LINE_COUNT];
	uint8_t lines[LINE_COUNT][LINE_SIZE];
};

static bool read_through_line(struct script_reading *reading, uint64_t address, void *out,
			      uint64_t size)
{
	uint64_t start = address - address % LINE_SIZE, slot = hash_integer(start) % LINE_COUNT;
	if (!start)
		return false;
	if (reading->line_addresses[slot] != start) {
		if (!memory_read(reading->snapshot->tid, start, reading->lines[slot], LINE_SIZE))
			return false;
		reading->line_addresses[slot] = start;
	}
	memcpy(out, reading->lines[slot] + (address - start), size);
	return true;
}

static ALWAYS_INLINE bool script_read(struct script_walk *walk, uint64_t address, void *out,
				      uint64_t size)
{
	struct script_reading *reading = (struct script_reading *)walk;
	const struct stack_copy *stack = &reading->snapshot->stack;
	struct bytes copied = bytes_after(stack->bytes, address - stack->start.v);
	if (size && copied.size >= size)
		return memcpy(out, copied.data, size);
	return size <= LINE_SIZE - address % LINE_SIZE
		       ? read_through_line(reading, address, out, size)
		       : memory_read(reading->snapshot->tid, address, out, size) == size;
}

static ALWAYS_INLINE void script_add_frame(struct script_walk *walk, struct script_frame frame)
{
	vector_push(&((struct script_reading *)walk)->frames, frame);
	walk->depth++;
}

static ALWAYS_INLINE bool script_is_described(struct script_walk *walk, uint64_t identity)
{
	return script_book_has_described(((struct script_reading *)walk)->book, identity);
}

static ALWAYS_INLINE void script_add_description(struct script_walk *walk)
{
	script_book_add(((struct script_reading *)walk)->book, &walk->description);
}

uint64_t script_reader_fill(struct script_reader *reader, uint64_t thread_pointer,
			    struct snapshot *snapshot)
{
	struct script_recipe recipe;
	if (!script_book_get(reader->book, snapshot->pid, &recipe))
		return 0;
	struct script_reading *reading = reader->reading =
		reader->reading ?: must_calloc(1, sizeof(*reading));
	struct script_walk *walk = &reading->walk;
	reading->book = reader->book;
	reading->snapshot = snapshot;
	reading->frames.count = 0;
	memset(reading->line_addresses, 0, sizeof(reading->line_addresses));
	walk->recipe = recipe;
	walk->thread_pointer = thread_pointer;
	walk->frame_pointer = snapshot->registers.value[REG_FP];
	walk->stack_start = snapshot->stack.start.v;
	walk->stack_end = walk->stack_start + snapshot->stack.bytes.size;
	script_begin(walk);
	while (script_step(walk))
		continue;
	snapshot->script = (struct script_stack){recipe.serial, walk->ending, reading->frames.items,
						 reading->frames.count};
	return script_cost(walk);
}

void script_reader_deinit(struct script_reader *reader)
{
	if (reader->reading)
		vector_free(&reader->reading->frames);
	free(reader->reading);
}
