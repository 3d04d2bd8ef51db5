/* Turns the bytes of a capture stream, however they are split, back into records. */
#pragma once

#include "base/error.h"
#include "capture/record.h"

/* A zeroed reader is at the start of a stream. */
struct capture_reader {
	struct buffer received;
	size_t consumed;
	bool past_header;
	bool at_end; /* the peer has closed the stream */
	VECTOR(int) files;
	size_t files_taken;
	bool files_dropped;
};

void capture_reader_deinit(struct capture_reader *reader);

/* Both end the life of the records handed out so far. Receiving waits if nothing has arrived. */
void capture_feed(struct capture_reader *reader, struct bytes bytes);
MUST_CHECK struct error *capture_receive(struct capture_reader *reader, int socket);

/* Sets `found` to false when no whole record is left. Records of unknown types are skipped. */
MUST_CHECK struct error *capture_next(struct capture_reader *reader, struct record *record,
				      bool *found);
/* The descriptor of the object record just read, for the caller to close; -1 if none came. */
int capture_take_file(struct capture_reader *reader, const struct object_record *record);

/* Of all the whole records that are left. */
MUST_CHECK struct error *capture_pass_on(struct capture_reader *reader, struct record_sink sink);

/* `what` completes a sentence about the stream. */
struct error *capture_error(const char *what);
MUST_CHECK struct error *error_of_failure(const struct failure_record *failure);
