#include "runtimes/dotnet/code_header.h"

#include "unwind/win64.h"

enum {
	WORD = 8,
	CODE_ALIGNMENT = 4,
	HEAP_ALIGNMENT = 16,
	SCAN_SIZE = 4096,
	LONGEST_SCAN = 4 << 20,
	/* Stubs may have many pointers among them. */
	MOST_CANDIDATES = 1024,
	MOST_PARTS = 1 << 16,
	LARGEST_METHOD = 64 << 20,
};

struct header_start {
	uint64_t debug_info, exception_info, gc_info, method;
	uint32_t part_count;
	struct win64_function first;
};

/* The runtime's heaps lie near its code, which only Wine puts in the first 4 GB. */
static bool could_be_pointer(uint64_t word, uint64_t code)
{
	return word % WORD == 0 && word >> (code >> 32 ? 32 : 24) && !(word >> 47);
}

static bool read_start(struct remote *memory, uint64_t address, uint64_t code,
		       struct header_start *start)
{
	return could_be_pointer(address, code) &&
	       remote_read(memory, address, start, sizeof(*start)) &&
	       could_be_pointer(start->method, code) && start->part_count - 1 < MOST_PARTS &&
	       start->first.start < start->first.end && start->first.end <= start->first.info &&
	       start->first.info - start->first.start < LARGEST_METHOD &&
	       (code - start->first.start) % HEAP_ALIGNMENT == 0;
}

bool code_header_read(struct remote *memory, uint64_t start, struct arena *arena,
		      struct code_header *header)
{
	struct header_start fixed;
	*header = (struct code_header){remote_word(memory, start - WORD), start};
	if (!read_start(memory, header->address, start, &fixed))
		return false;
	header->method = fixed.method;
	AUTO_FREE struct win64_function *functions =
		must_calloc(fixed.part_count, sizeof(*functions));
	if (!remote_read(memory, header->address + offsetof(struct header_start, first), functions,
			 fixed.part_count * sizeof(*functions)))
		return false;
	/* Their addresses are from the start of the code's heap. */
	uint32_t origin = fixed.first.start;
	AUTO(buffer) struct buffer info = {0};
	header->parts.items = ARENA_NEW(arena, struct code_part, fixed.part_count);
	/* .NET 8 for Windows may leave a slot unused. */
	for (const struct win64_function *function = functions;
	     function < functions + fixed.part_count && function->end; function++) {
		struct code_part part = {function->start - origin, function->end - origin};
		struct bytes bytes = remote_read_some(memory, start - origin + function->info,
						      WIN64_LARGEST_INFO, &info);
		part.unwind_info =
			arena_copy_bytes(arena, bytes_up_to(bytes, win64_info_size(bytes)));
		if (part.start < header->size || part.end <= part.start ||
		    part.end > LARGEST_METHOD || !part.unwind_info.size)
			return false;
		header->parts.items[header->parts.count++] = part;
		header->size = part.end;
	}
	return true;
}

/* With the opcode of a mov whose 64 bits follow. */
static bool ends_with_load_of_constant(struct bytes code)
{
	return code.size >= 2 && code.data[code.size - 2] >> 1 == 0x48 >> 1 &&
	       code.data[code.size - 1] >> 3 == 0xb8 >> 3;
}

uint64_t code_header_find(struct remote *memory, uint64_t address, uint64_t floor)
{
	AUTO(arena) struct arena scratch = {0};
	uint8_t window[SCAN_SIZE + WORD];
	floor = MAX(floor, address - MIN(address, (uint64_t)LONGEST_SCAN)) + WORD;
	size_t candidates = 0;
	for (uint64_t top = address - address % CODE_ALIGNMENT; top >= floor; top -= SCAN_SIZE) {
		uint64_t bottom = MAX(floor, top - (SCAN_SIZE - CODE_ALIGNMENT));
		if (!remote_read(memory, bottom - WORD, window, top - bottom + WORD))
			return 0;
		for (uint64_t start = top; start >= bottom; start -= CODE_ALIGNMENT) {
			uint64_t word;
			struct code_header header;
			memcpy(&word, window + (start - bottom), WORD);
			if (!could_be_pointer(word, address) ||
			    ends_with_load_of_constant(bytes_of(window, start - bottom)))
				continue;
			if (code_header_read(memory, start, &scratch, &header))
				return address - start < header.size ? start : 0;
			if (++candidates == MOST_CANDIDATES)
				return 0;
		}
	}
	return 0;
}
