#include "symbols/mini_debug.h"

#include <lzma.h>
#include <sys/mman.h>

enum {
	LARGEST_FILE = 256 << 20
};

int mini_debug_open(const struct elf_file *binary)
{
	struct bytes packed = elf_section_bytes(elf_section_named(binary, ".gnu_debugdata"));
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!packed.size || lzma_stream_decoder(&stream, LARGEST_FILE, 0) != LZMA_OK)
		return -1;
	AUTO_CLOSE int file = memfd_create("gnu_debugdata", MFD_CLOEXEC);
	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	lzma_ret state = LZMA_OK;
	while (state == LZMA_OK && stream.total_out < LARGEST_FILE) {
		uint8_t chunk[64 << 10];
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		state = lzma_code(&stream, LZMA_FINISH);
		if (write(file, chunk, sizeof(chunk) - stream.avail_out) < 0)
			state = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return state == LZMA_STREAM_END ? take_descriptor(&file) : -1;
}
