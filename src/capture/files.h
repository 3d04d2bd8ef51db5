/* "Send me this file": both sides of that, over a socket that blocks. */
#pragma once

#include <limits.h>

#include "base/file.h"
#include "model/ids.h"

struct file_request {
	object_id object; /* the file that came with its record, unless there is a path */
	uint32_t owner;	  /* of the code that names the path */
	uint32_t wants_contents;
	char path[PATH_MAX];
};

struct file_shelf {
	void *context;
	/* Returns a descriptor for the caller to close, or -1. */
	int (*open)(void *context, const struct file_request *request);
};

/* Answers until the socket ends. */
void files_serve(int socket, struct file_shelf shelf);

/* Writes the contents to `copy`, unless that is -1. Fails if there is no such file. */
bool files_ask(int socket, struct file_request *request, int copy, struct file_stamp *stamp);
