/* "Send me this file": the messages, and the side that answers. */
#pragma once

#include "base/file.h"
#include "model/ids.h"

enum {
	LONGEST_REQUESTED_PATH = 4096,
	FILE_PIECE_SIZE = 64 << 10,
};

enum file_wish {
	WISH_STAMP,
	WISH_CONTENTS,
	WISH_RELEASE, /* which gets no answer */
};

struct file_request {
	object_id object; /* the file that came with its record, unless there is a path */
	uint32_t owner;	  /* of the code that names the path */
	uint32_t wish;
	char path[LONGEST_REQUESTED_PATH];
};

/* The last piece is empty. The files of /proc do not tell their sizes beforehand. */
struct file_piece_header {
	uint32_t size, has_failed;
	struct file_stamp stamp;
};

struct file_shelf {
	void *context;
	/* Returns a descriptor for the caller to close, or -1. */
	int (*open)(void *context, const struct file_request *request);
	void (*release)(void *context, object_id object); /* NULL if it holds none open */
};

/* Answers until the requests end. Both descriptors block. */
void files_serve(int requests, int answers, struct file_shelf shelf);
bool read_exactly(int fd, void *data, size_t size);
