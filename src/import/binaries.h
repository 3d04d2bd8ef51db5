/* Finds the files that ran. Only one that can be shown to be the same gives names. */
#pragma once

#include "import/transcript.h"

struct binary_clue {
	const char *path;
	struct bytes build_id; /* may be empty, or padded with zeros */
	uint64_t inode;	       /* may be 0 */
};

/* An OBJECT_UNREADABLE if it is not found. */
struct mapped_object *binary_of(struct transcript *transcript, struct binary_clue clue);
struct frame frame_in_binary(struct mapped_object *object, uint64_t file_offset);
