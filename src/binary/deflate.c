#include "binary/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
	LARGEST_OUTPUT = 512 << 20,
	BEST_RATIO = 1032
};

struct bytes inflate_raw(struct arena *arena, struct bytes compressed, uint64_t size)
{
	z_stream stream = {compressed.data, compressed.size};
	if (size > LARGEST_OUTPUT || size / BEST_RATIO > compressed.size ||
	    inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return (struct bytes){0};
	uint8_t *output = stream.next_out = arena_alloc(arena, size, 1);
	stream.avail_out = size;
	bool is_whole = inflate(&stream, Z_FINISH) != Z_DATA_ERROR && !stream.avail_out;
	inflateEnd(&stream);
	return bytes_of(output, is_whole ? size : 0);
}
