#include "capture/files.h"

#include <sys/socket.h>

enum {
	PIECE_SIZE = 64 << 10
};

#define LARGEST_FILE (UINT64_C(4) << 30)

/* The last one is empty. The files of /proc do not tell their sizes beforehand. */
struct piece_header {
	uint32_t size, has_failed;
	struct file_stamp stamp;
};

static bool send_all(int socket, const void *data, size_t size)
{
	return !size || send(socket, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_all(int socket, void *data, size_t size)
{
	for (ssize_t got; size; data = (char *)data + got, size -= got)
		if ((got = recv(socket, data, size, 0)) <= 0)
			return false;
	return true;
}

static bool send_file(int socket, int fd, bool wants_contents)
{
	uint8_t piece[PIECE_SIZE];
	for (off_t offset = 0;;) {
		ssize_t size = wants_contents ? pread(fd, piece, sizeof(piece), offset) : 0;
		struct piece_header header = {MAX(size, 0), fd < 0 || size < 0, file_stamp(fd)};
		if (!send_all(socket, &header, sizeof(header)) ||
		    !send_all(socket, piece, header.size))
			return false;
		if (!header.size)
			return true;
		offset += size;
	}
}

void files_serve(int socket, struct file_shelf shelf)
{
	for (struct file_request request; receive_all(socket, &request, sizeof(request));) {
		request.path[sizeof(request.path) - 1] = '\0';
		AUTO_CLOSE int fd = shelf.open(shelf.context, &request);
		if (!send_file(socket, fd, request.wants_contents))
			return;
	}
}

bool files_ask(int socket, struct file_request *request, int copy, struct file_stamp *stamp)
{
	request->wants_contents = copy >= 0;
	bool is_written = true;
	uint8_t piece[PIECE_SIZE];
	struct piece_header header;
	send_all(socket, request, sizeof(*request));
	for (uint64_t total = 0; total <= LARGEST_FILE; total += header.size) {
		if (!receive_all(socket, &header, sizeof(header)) || header.size > sizeof(piece) ||
		    !receive_all(socket, piece, header.size))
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
