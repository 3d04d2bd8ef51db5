/* The system calls that count as I/O. The BPF programs compile this too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"

enum io_kind {
	IO_NONE,
	IO_PLAIN, /* on its first argument, and with no count of bytes */
	IO_READS,
	IO_WRITES,
	IO_OPENS,   /* the descriptor that it returns */
	IO_SENDS,   /* from its second argument to its first */
	IO_SPLICES, /* from its first to its third */
};

enum io_kind io_kind_of_call(int64_t number, bool is_32_bit);

struct io_side {
	int32_t descriptor; /* negative if there is none */
	uint64_t read_bytes, written_bytes;
};

static ALWAYS_INLINE struct io_side io_side_of(enum io_kind kind, const uint64_t *arguments,
					       int64_t result, bool is_second)
{
	uint64_t bytes = result > 0 ? result : 0;
	if (!is_second)
		return (struct io_side){
			(int32_t)(kind == IO_OPENS ? (uint64_t)result : arguments[0]),
			kind == IO_READS || kind == IO_SPLICES ? bytes : 0,
			kind == IO_WRITES || kind == IO_SENDS ? bytes : 0};
	if (kind == IO_SENDS)
		return (struct io_side){(int32_t)arguments[1], bytes, 0};
	return (struct io_side){kind == IO_SPLICES ? (int32_t)arguments[2] : -1, 0, bytes};
}
