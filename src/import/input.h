/* All the bytes of what is imported, also if it comes through a pipe or is gzipped. */
#pragma once

#include "base/error.h"
#include "base/file.h"

struct input {
	const char *name; /* for messages */
	struct bytes bytes;
	uint64_t modified; /* nanoseconds since 1970 */
	uint32_t owner;
	bool is_cut; /* its gzip stream ends early */
};

MUST_CHECK struct error *input_open(struct input *input, const char *path);
void input_deinit(struct input *input);

/* Takes one off `rest`, without its end or a byte order mark. False if there is no whole one left.
 */
bool input_next_line(const struct input *input, struct bytes *rest, struct bytes *line);
