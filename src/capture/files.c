#include "capture/files.h"

bool read_exactly(int fd, void *data, size_t size)
{
	for (ssize_t got; size; data = (char *)data + got, size -= got)
		if ((got = read(fd, data, size)) <= 0)
			return false;
	return true;
}

static bool send_file(int answers, int fd, bool wants_contents)
{
	struct {
		struct file_piece_header header;
		uint8_t contents[FILE_PIECE_SIZE];
	} piece;
	for (off_t offset = 0;; offset += piece.header.size) {
		ssize_t size = wants_contents && fd >= 0
				       ? pread(fd, piece.contents, FILE_PIECE_SIZE, offset)
				       : 0;
		piece.header = (struct file_piece_header){MAX(size, 0), fd < 0 || size < 0,
							  file_stamp(fd)};
		size_t length = sizeof(piece.header) + piece.header.size;
		if (write(answers, &piece, length) != (ssize_t)length)
			return false;
		if (!piece.header.size)
			return true;
	}
}

void files_serve(int requests, int answers, struct file_shelf shelf)
{
	for (struct file_request request; read_exactly(requests, &request, sizeof(request));) {
		if (request.wish == WISH_RELEASE) {
			if (shelf.release)
				shelf.release(shelf.context, request.object);
			continue;
		}
		request.path[sizeof(request.path) - 1] = '\0';
		AUTO_CLOSE int fd = shelf.open(shelf.context, &request);
		if (!send_file(answers, fd, request.wish == WISH_CONTENTS))
			return;
	}
}
