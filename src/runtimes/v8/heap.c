#include "runtimes/v8/heap.h"

#include "runtimes/unicode.h"

enum {
	WEAK_BIT = 2,
	LARGEST_ARRAY = 16 << 20,
	LONGEST_NAME = 1024,
	MOST_PIECES = 4096,
	PIECE_SIZE = 256 << 10,

	/* Of a string's type. */
	FIRST_OTHER_TYPE = 128,
	REPRESENTATION = 7,
	IS_ONE_BYTE = 8,
	HAS_NO_DATA_POINTER = 16,
	SEQUENTIAL = 0,
	JOINED = 1,
	EXTERNAL = 2,
	SLICED = 3,

	STRING_LENGTH = 12,
	STRING_FIRST = 16,
	STRING_SECOND = 24,
};

uint64_t v8_word(struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_object(object) ? remote_word(&heap->cached, object - 1 + offset) : 0;
}

uint32_t v8_int(struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_object(object)
		       ? remote_number(&heap->cached, object - 1 + offset, sizeof(uint32_t))
		       : 0;
}

int32_t v8_type(struct v8_heap *heap, uint64_t object)
{
	uint64_t map = v8_word(heap, object, 0);
	return v8_is_object(map) ? (uint16_t)v8_int(heap, map, MAP_INSTANCE_TYPE) : -1;
}

uint64_t v8_element(struct v8_heap *heap, uint64_t array, uint64_t index)
{
	return index < (uint32_t)smi_value(v8_word(heap, array, ARRAY_LENGTH))
		       ? v8_word(heap, array, ARRAY_START + index * sizeof(uint64_t)) &
				 ~(uint64_t)WEAK_BIT
		       : 0;
}

bool v8_bytes(struct v8_heap *heap, uint64_t array, uint64_t header, struct buffer *bytes)
{
	uint64_t length = v8_word(heap, array, ARRAY_LENGTH);
	uint32_t size = smi_value(length);
	return v8_type(heap, array) >= FIRST_OTHER_TYPE && is_smi(length) &&
	       size <= LARGEST_ARRAY &&
	       remote_read_some(&heap->cached, array - 1 + header, size, bytes).size == size;
}

struct piece {
	uint64_t string;
	uint32_t start, length;
};

typedef VECTOR(struct piece) piece_list;

/* The last of the list is read first. */
static void push_halves(struct v8_heap *heap, struct piece whole, piece_list *pieces)
{
	uint64_t first = v8_word(heap, whole.string, STRING_FIRST);
	uint32_t split = v8_int(heap, first, STRING_LENGTH);
	uint32_t in_first = MIN(split - MIN(whole.start, split), whole.length);
	vector_push(pieces,
		    (struct piece){v8_word(heap, whole.string, STRING_SECOND),
				   whole.start - MIN(whole.start, split), whole.length - in_first});
	vector_push(pieces, (struct piece){first, whole.start, in_first});
}

/* 0 for one that is made of others, which it then pushes. */
static uint64_t characters_of(struct v8_heap *heap, struct piece piece, int32_t type,
			      piece_list *pieces)
{
	uint64_t first = v8_word(heap, piece.string, STRING_FIRST);
	uint64_t second = v8_word(heap, piece.string, STRING_SECOND);
	switch (type & REPRESENTATION) {
	case SEQUENTIAL:
		return piece.string - 1 + STRING_FIRST;
	case EXTERNAL:
		return type & HAS_NO_DATA_POINTER ? 1 : second ?: 1;
	case JOINED:
		push_halves(heap, piece, pieces);
		return 0;
	default:
		piece.start += (type & REPRESENTATION) == SLICED ? smi_value(second) : 0;
		vector_push(pieces, (struct piece){first, piece.start, piece.length});
		return 0;
	}
}

bool v8_read_string(struct v8_heap *heap, uint64_t string, uint32_t limit,
		    void (*accept)(void *context, struct bytes units, size_t unit_size),
		    void *context)
{
	AUTO(buffer) struct buffer units = {0};
	AUTO_VECTOR piece_list pieces = {0};
	vector_push(&pieces,
		    (struct piece){string, 0, MIN(v8_int(heap, string, STRING_LENGTH), limit)});
	for (size_t count = 0; pieces.count; count++) {
		struct piece piece = pieces.items[--pieces.count];
		int32_t type = v8_type(heap, piece.string);
		if (count == MOST_PIECES || type < 0 || type >= FIRST_OTHER_TYPE)
			return false;
		uint64_t start = piece.length ? characters_of(heap, piece, type, &pieces) : 0;
		uint64_t unit = type & IS_ONE_BYTE ? 1 : 2;
		uint64_t end = start + unit * piece.start + unit * piece.length;
		for (uint64_t at = start + unit * piece.start; start && at < end;
		     at += PIECE_SIZE) {
			size_t size = MIN(end - at, (uint64_t)PIECE_SIZE);
			if (remote_read_some(&heap->cached, at, size, &units).size != size)
				return false;
			accept(context, buffer_bytes(&units), unit);
		}
	}
	return true;
}

static void put_piece(void *text, struct bytes units, size_t unit_size)
{
	put_code_units(text, units, unit_size);
}

const char *v8_text(struct v8_heap *heap, uint64_t string, struct buffer *text)
{
	text->count = 0;
	return v8_read_string(heap, string, LONGEST_NAME, put_piece, text) ? buffer_text(text) : "";
}
