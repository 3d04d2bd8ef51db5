/*
 * capture/ is the one seam between a collector and its host: a versioned stream of records, with
 * requests going the other way in the same encoding. docs/formats.md describes the bytes.
 *
 * It checks framing only; whether ids make sense is for the receiver to check. A writer or reader
 * belongs to one thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/ability.h"
#include "model/facts.h"
#include "model/plan.h"
#include "model/records.h"

#define CAPTURE_MAGIC "attune capture\n"

enum {
	CAPTURE_VERSION = 1,
	CAPTURE_RECORD_LIMIT = 16 << 20,
	CAPTURE_FILES_PER_MESSAGE = 64,
};

/* The numbers are part of the format. */
enum record_type {
	RECORD_FACT = 1,
	RECORD_PROCESS = 2,
	RECORD_THREAD = 3,
	RECORD_OBJECT = 4,
	RECORD_FRAME = 5, /* takes the next frame id */
	RECORD_STACK = 6, /* takes the next stack id */
	RECORD_SERIES = 7,
	RECORD_SUBJECT = 8,
	RECORD_EVENT = 9,
	RECORD_FAILURE = 10,
	RECORD_ECHO = 11, /* the requests up to the matching REQUEST_ECHO have been obeyed */
	RECORD_ABILITY = 12,
	RECORD_CODE = 13,
	RECORD_RETIREMENT = 14, /* of an object that is gone, after its last frame */

	REQUEST_START = 32,
	REQUEST_STOP = 33,
	REQUEST_SIGNAL = 34,
	REQUEST_PAUSE = 35,
	REQUEST_RESUME = 36,
	REQUEST_MARK = 37,
	REQUEST_ECHO = 38,
	REQUEST_PROBE = 39, /* in place of a start */
	RECORD_TYPE_END
};

struct object_record {
	struct code_object object;
	uint32_t has_file; /* an open descriptor travels with the record */
};

struct frame_record {
	struct frame frame;
	struct bytes lines; /* in generated code: a method and a line for each location, outermost
			       first */
};

/* The instructions of a compilation. */
struct code_record {
	object_id object;
	struct image_addr start;
	struct bytes code;
	struct bytes lines;   /* for each run: its offset, a method and a line */
	struct bytes targets; /* for each call that has a name: its offset, and that text */
	uint32_t isa;	      /* enum instruction_set */
};

struct failure_record {
	uint32_t kind; /* enum error_kind */
	const char *message;
	const char *remedy;
};

struct record {
	enum record_type type;
	union {
		struct fact fact;
		struct process process;
		struct thread thread;
		struct object_record object;
		struct frame_record frame;
		struct code_record code;
		struct stack stack;
		struct series series;
		struct subject subject;
		struct event event;
		struct failure_record failure;
		struct plan plan;
		struct ability ability;
		object_id retired;
		uint32_t signal;
		uint32_t ends_program; /* with a stop: one that was launched gets SIGTERM */
		uint32_t is_for_good;  /* with a pause: nothing resumes it */
		const char *mark;
	};
};

struct record_sink {
	void *context;
	/* Takes over `fd`, the file of an object record or -1. */
	struct error *(*accept)(void *context, const struct record *record, int fd);
};

/* Appends the record's fields, without its type and length. */
void record_encode(const struct record *record, struct buffer *out);
bool record_type_is_known(uint64_t type);
/* The record borrows from `fields`. Returns false if they are malformed. */
bool record_decode(enum record_type type, struct bytes fields, struct record *record);
