#include "runtimes/v8/deopt_points.h"

#include "base/cursor.h"
#include "binary/x86.h"

/* Indexes in the details. */
enum {
	TRANSLATIONS = 0,
	BYTECODES = 2,
	CHECK_COUNT = 10,
	FIRST_POINT = 12,
	POINT_SIZE = 3,
	POINT_TRANSLATION = 1,
	POINT_PC = 2,
};

/* A translation lists the interpreter's frames and their values, as opcodes with operands. */
static const char operand_counts[] = "643321343331003311101111111111111111101111121";

enum {
	LAST_INTERPRETED_FRAME = 1,
	LAST_FUNCTION_FRAME = 3,
	OPCODE_COUNT = sizeof(operand_counts) - 1,
	/* The next so many are as in an earlier translation. Higher opcodes have the count in them.
	 */
	AS_BEFORE = OPCODE_COUNT - 1,
	MOST_POINTS = 8192,
	LONGEST_TRANSLATION = 4096,
};

enum {
	SAFEPOINTS_HEADER = 16,
	HAS_POINTS = 1,
};

struct operation {
	uint32_t opcode, operands[3];
};

struct point_reader {
	struct isolate *isolate;
	struct compilation *compilation;
	uint64_t literals, bytecodes;
	struct buffer translations;
};

/* But for the distance to the earlier translation, operands have their sign in the lowest bit. */
static struct operation take_operation(struct cursor *cursor)
{
	struct operation operation = {take_u8(cursor)};
	if (operation.opcode >= OPCODE_COUNT)
		return (struct operation){AS_BEFORE, {operation.opcode - OPCODE_COUNT}};
	for (int i = 0; i < operand_counts[operation.opcode] - '0'; i++) {
		uint32_t operand = take_uleb(cursor);
		if (i < (int)ARRAY_SIZE(operation.operands))
			operation.operands[i] = operand;
	}
	return operation;
}

static struct source_position enter_frame(struct point_reader *reader, struct operation frame,
					  const struct source_position *call)
{
	struct isolate *isolate = reader->isolate;
	uint64_t shared = v8_element(isolate->heap, reader->literals, frame.operands[1] >> 1);
	struct v8_function *function = functions_find_at(isolate, shared);
	struct source_position position = {-1, -1};
	if (call) {
		position.inlining = (int32_t)reader->compilation->inlinings.count;
		vector_push(&reader->compilation->inlinings, (struct inlining){function, *call});
	}
	if (!function)
		return position;
	if (!function->positions.count)
		function_read_bytecode(
			isolate, function, shared,
			v8_element(isolate->heap, reader->bytecodes, frame.operands[2] >> 1));
	int32_t offset = frame.operands[0] & 1 ? -1 : (int32_t)(frame.operands[0] >> 1);
	const struct position_entry *entry = vector_floor(&function->positions, offset, offset);
	position.character = entry ? entry->position.character : -1;
	return position;
}

static struct source_position position_of(struct point_reader *reader, uint32_t start)
{
	struct cursor own = cursor_at(buffer_bytes(&reader->translations), start);
	struct operation begin = take_operation(&own);
	struct cursor earlier = cursor_at(own.bytes, start - begin.operands[0]);
	take_operation(&earlier);
	struct source_position position = {-1, -1};
	bool is_inlined = false;
	uint32_t frames_left = begin.operands[2] >> 1, repeats = 0;
	for (int i = 0; frames_left && i < LONGEST_TRANSLATION && !own.failed; i++) {
		struct operation before = take_operation(&earlier);
		struct operation operation = repeats ? before : take_operation(&own);
		if (!repeats && operation.opcode == AS_BEFORE) {
			repeats = operation.operands[0];
			operation = before;
		}
		repeats -= repeats > 0;
		frames_left -= operation.opcode <= LAST_FUNCTION_FRAME;
		if (operation.opcode <= LAST_INTERPRETED_FRAME) {
			position = enter_frame(reader, operation, is_inlined ? &position : NULL);
			is_inlined = true;
		}
	}
	return position;
}

static uint32_t field_of_point(struct v8_heap *heap, uint64_t details, uint32_t point,
			       uint32_t field)
{
	return v8_element(heap, details, FIRST_POINT + (uint64_t)point * POINT_SIZE + field) >> 32;
}

/* The table of safepoints follows the code, and has the point of each call's return address. */
static void find_calls(struct v8_heap *heap, const struct compilation *compilation,
		       struct map *point_by_return)
{
	AUTO(buffer) struct buffer bytes = {0};
	uint64_t start = compilation->start + compilation->code.count;
	struct cursor table =
		cursor_over(remote_read_some(&heap->cached, start, SAFEPOINTS_HEADER, &bytes));
	uint32_t count = take_u64(&table) >> 32, form = take_u32(&table);
	size_t pc_size = form >> 4 & 7, point_size = form >> 7 & 7;
	size_t rest = pc_size + 1 + (form >> 1 & 7);
	if (!(form & HAS_POINTS) || count > MOST_POINTS)
		return;
	table = cursor_over(remote_read_some(&heap->cached, start + SAFEPOINTS_HEADER,
					     count * (pc_size + point_size + rest), &bytes));
	while (cursor_left(&table)) {
		uint64_t pc = take_unsigned(&table, pc_size);
		uint64_t point_after = take_unsigned(&table, point_size);
		take_bytes(&table, rest);
		if (point_after)
			map_put(point_by_return, pc, point_after);
	}
}

void deopt_points_read(struct isolate *isolate, struct compilation *compilation, uint64_t details)
{
	struct v8_heap *heap = isolate->heap;
	struct point_reader reader = {isolate, compilation,
				      v8_element(heap, details, heap->layout.literals_index),
				      v8_element(heap, details, BYTECODES)};
	uint32_t checks = v8_element(heap, details, CHECK_COUNT) >> 32;
	/* These two give the number of a point + 1. A check jumps to its exit if it fails. */
	AUTO(map) struct map by_exit = {0}, by_return = {0};
	for (uint32_t point = 0; point < MIN(checks, (uint32_t)MOST_POINTS); point++)
		map_put(&by_exit, field_of_point(heap, details, point, POINT_PC), point + 1);
	find_calls(heap, compilation, &by_return);
	struct bytes code = buffer_bytes(&compilation->code);
	if (!v8_bytes(heap, v8_element(heap, details, TRANSLATIONS), ARRAY_START,
		      &reader.translations))
		code.size = 0;
	for (uint32_t start = 0, end = 0;
	     end < code.size && compilation->positions.count < MOST_POINTS;) {
		struct x86_instruction instruction = x86_decode(bytes_after(code, end));
		end += instruction.size ?: 1;
		uint64_t found = x86_is_conditional_jump(instruction)
					 ? map_get(&by_exit, end + instruction.immediate)
					 : map_get(&by_return, end);
		if (!found)
			continue;
		uint32_t translation = field_of_point(heap, details, found - 1, POINT_TRANSLATION);
		vector_push(
			&compilation->positions,
			(struct position_entry){(int32_t)start, position_of(&reader, translation)});
		start = end;
	}
	buffer_deinit(&reader.translations);
}
