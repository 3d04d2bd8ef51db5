#include "targets/fetcher.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/files.h"

enum {
	LONGEST_BUILD_ID = 64
};

#define LARGEST_FILE (UINT64_C(4) << 30)

/* Writes the contents to `copy`, unless that is -1. Fails if there is no such file. */
static bool ask(int socket, struct file_request *request, int copy, struct file_stamp *stamp)
{
	request->wish = copy >= 0 ? WISH_CONTENTS : WISH_STAMP;
	bool is_written = true;
	uint8_t piece[FILE_PIECE_SIZE];
	struct file_piece_header header;
	send(socket, request, sizeof(*request), MSG_NOSIGNAL);
	for (uint64_t total = 0; total <= LARGEST_FILE; total += header.size) {
		if (!read_exactly(socket, &header, sizeof(header)) || header.size > sizeof(piece) ||
		    !read_exactly(socket, piece, header.size))
			break;
		*stamp = header.stamp;
		if (!header.size)
			return is_written && !header.has_failed;
		is_written = is_written && write(copy, piece, header.size) == header.size;
	}
	/* Or the rest of this answer would be taken for the next. */
	shutdown(socket, SHUT_RDWR);
	return false;
}

/* The copy gets the file's time, and may be read by all: the target has judged who may see it. */
static bool fetch_into(int copy, const struct fetcher *fetcher, struct file_request *request,
		       struct file_stamp *stamp)
{
	if (copy < 0 || !ask(fetcher->socket, request, copy, stamp))
		return false;
	struct timespec modified = timespec_of(stamp->modified);
	return futimens(copy, (struct timespec[]){modified, modified}) == 0 &&
	       fchmod(copy, 0644) == 0;
}

static void make_folders(const char *path)
{
	AUTO_FREE char *partial = must_strdup(path);
	for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(partial, 0700);
	}
}

static int fetch_to_keep(const struct fetcher *fetcher, struct file_request *request,
			 struct file_stamp expected, const char *path)
{
	make_folders(path);
	AUTO_FREE char *draft = must_format("%s.XXXXXX", path);
	AUTO_CLOSE int copy = mkostemp(draft, O_CLOEXEC);
	struct file_stamp stamp;
	if (fetch_into(copy, fetcher, request, &stamp) && stamp.modified == expected.modified &&
	    file_stamp(copy).size == expected.size && rename(draft, path) == 0)
		return take_descriptor(&copy);
	if (copy >= 0)
		unlink(draft);
	return -1;
}

/* A stripped file has the build id of the whole one, so the size is part of the name. */
static int open_kept(const struct fetcher *fetcher, struct file_request *request,
		     const struct code_object *object, struct file_stamp stamp)
{
	AUTO(buffer) struct buffer path = {0};
	put_format(&path, "%s/", fetcher->cache);
	put_hex(&path, object->build_id);
	put_format(&path, "-%" PRIu64, stamp.size);
	/* What is found by a path may turn out to be of another build, and be replaced. */
	if (*request->path)
		put_format(&path, "-%" PRIu64, stamp.modified);
	int kept = file_open_regular(buffer_text(&path));
	return kept >= 0 ? kept : fetch_to_keep(fetcher, request, stamp, buffer_text(&path));
}

static int fetch(struct far_files *files, const struct code_object *object, const char *path,
		 bool is_of_build)
{
	const struct fetcher *fetcher = (const struct fetcher *)files;
	struct file_request request = {object->id, object->owner};
	if (path && snprintf(request.path, sizeof(request.path), "%s%s", object->root ?: "",
			     path) >= (int)sizeof(request.path))
		return -1;
	struct file_stamp stamp = object->stamp;
	if (is_of_build && fetcher->cache && object->build_id.size - 1 < LONGEST_BUILD_ID) {
		if (path && !ask(fetcher->socket, &request, -1, &stamp))
			return -1;
		int kept = open_kept(fetcher, &request, object, stamp);
		if (kept >= 0)
			return kept;
	}
	AUTO_CLOSE int copy = memfd_create("fetched", MFD_CLOEXEC);
	return fetch_into(copy, fetcher, &request, &stamp) ? take_descriptor(&copy) : -1;
}

static void release(struct far_files *files, object_id object)
{
	struct file_request request = {object, .wish = WISH_RELEASE};
	send(((const struct fetcher *)files)->socket, &request, sizeof(request), MSG_NOSIGNAL);
}

void fetcher_init(struct fetcher *fetcher, int socket, const char *target)
{
	*fetcher = (struct fetcher){{fetch, release}, socket};
	const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	AUTO_FREE char *name = must_strdup(target);
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '_';
	if (caches && *caches)
		fetcher->cache = must_format("%s/attune/targets/%s", caches, name);
	else if (home && *home)
		fetcher->cache = must_format("%s/.cache/attune/targets/%s", home, name);
}

void fetcher_deinit(struct fetcher *fetcher)
{
	close_descriptor(&fetcher->socket);
	free(fetcher->cache);
}
