/*
 * model/ is the vocabulary that the layers share: plain data, with no behaviour and no owner.
 *
 * Ids count from 1 in the order of first mention, within one capture. 0 means none.
 */
#pragma once

#include <stdint.h>

typedef uint32_t process_id; /* one program image: an exec starts a new one */
typedef uint32_t thread_id;
typedef uint32_t object_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;
typedef uint32_t series_id;
typedef uint32_t subject_id;

/* An address in the target process. */
struct run_addr {
	uint64_t v;
};

/* An address as its code object states it: an ELF virtual address, or an offset in JIT code. */
struct image_addr {
	uint64_t v;
};

/* From `start` up to, not including, `end`. Empty when zeroed. */
struct image_range {
	struct image_addr start, end;
};

static inline _Bool image_range_has(struct image_range range, struct image_addr address)
{
	return address.v >= range.start.v && address.v < range.end.v;
}
