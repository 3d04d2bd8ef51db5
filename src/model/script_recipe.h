/*
 * How an engine reads the frames of a script language at the instant of a sample, since they change
 * or move before the collector could. The BPF programs compile this too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"

enum script_language {
	SCRIPT_PYTHON = 1,
	SCRIPT_V8,
};

/* What ties a run of Python frames to the native frame of the interpreter that runs them. */
enum python_anchor {
	ANCHOR_NONE,	    /* each has a native frame of its own */
	ANCHOR_IN_CFRAME,   /* a list of records on the native stack leads to the runs */
	ANCHOR_ENTRY_FRAME, /* a frame that lies on the native stack ends each run */
};

/* But for the first two, these are offsets. */
struct python_recipe {
	uint64_t interpreters, code_type;
	uint16_t next_interpreter, threads;
	uint16_t next_thread, thread_pointer, cframe;
	uint16_t top_frame, outer_cframe; /* in the cframe, where there is one */
	uint16_t caller, code, place, first_local, entry_mark, copy_index; /* in a frame */
	uint16_t name, file, lines, first_line, instructions, copies;	   /* in its code */
	uint16_t object_header; /* its last word is the type */
	uint16_t ascii_header, text_header;
	uint8_t text_kind_shift;
	uint8_t place_scale; /* of a frame's place; 0 if that is the address of its instruction */
	uint8_t anchor;	     /* enum python_anchor */
};

/* Offsets in V8's objects, and the instance type of a DebugInfo if one can stand for a script. */
struct v8_recipe {
	uint16_t shared, script, function_id, script_id;
	uint16_t instance_type, debug_info_type, script_of_debug_info;
};

struct script_recipe {
	uint32_t language;
	uint32_t serial; /* tells it from the others of the collection, and is never 0 */
	struct python_recipe python;
	struct v8_recipe v8;
};

struct script_frame {
	uint64_t identity; /* of its function; 0 if it only anchors the frames before it */
	uint64_t stack_address;
	uint64_t offset; /* in Python's bytecode */
	uint64_t object; /* Python's first local variable, or V8's SharedFunctionInfo */
};

enum script_ending {
	SCRIPT_WHOLE,
	SCRIPT_TOO_DEEP,
	SCRIPT_BROKEN,
};

struct script_stack {
	uint32_t serial; /* of the recipe that it was read by; 0 if there was none */
	uint32_t ending;
	const struct script_frame *frames; /* innermost first */
	uint64_t depth;
};

/* The characters or bytes of an object, of which the first `copied` came along. */
struct excerpt {
	uint64_t address, size;
	uint32_t copied, unit_size;
};

/* A piece of Python code, as it was when a sample first met it. It may be freed right after. */
struct code_description {
	uint64_t identity;
	uint64_t first_line;
	struct excerpt name, file, lines;
	uint8_t name_bytes[256], file_bytes[1024];
	uint8_t line_bytes[14 << 10]; /* only those that were copied need exist */
};

static ALWAYS_INLINE uint64_t v8_identity(uint32_t script_id, uint32_t function_id)
{
	return (uint64_t)script_id << 32 | (uint32_t)(function_id + 1);
}

static ALWAYS_INLINE bool v8_is_object(uint64_t word)
{
	return (word & 7) == 1 && word >> 16 && !(word >> 47);
}
