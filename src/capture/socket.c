/* All of this layer that needs Unix sockets, and so is not part of the collector for Windows. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/cursor.h"
#include "capture/link.h"
#include "capture/reader.h"
#include "capture/writer.h"

static void keep_files(struct capture_reader *reader, const struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	if (header && header->cmsg_type == SCM_RIGHTS) {
		struct cursor files =
			cursor_over(bytes_of(CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0)));
		while (cursor_left(&files)) {
			int file = (int)take_u32(&files);
			/* After a gap, descriptors would be paired with the wrong objects. */
			if (reader->files_dropped)
				close(file);
			else
				vector_push(&reader->files, file);
		}
	}
	reader->files_dropped |= (message->msg_flags & MSG_CTRUNC) != 0;
}

struct error *capture_receive(struct capture_reader *reader, int socket)
{
	uint8_t chunk[64 << 10];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(CAPTURE_FILES_PER_MESSAGE * sizeof(int))];
	struct msghdr message = {
		.msg_iov = &(struct iovec){chunk, sizeof(chunk)},
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	if (size <= 0) {
		reader->at_end = true;
		/* A peer that exits with requests unread resets the connection. */
		return size == 0 || errno == ECONNRESET
			       ? NULL
			       : error_os(errno, "cannot read the capture stream");
	}
	keep_files(reader, &message);
	capture_feed(reader, bytes_of(chunk, size));
	return NULL;
}

/* Descriptors go ahead with the first bytes that leave, so each arrives no later than its record.
 */
static ssize_t send_some(struct capture_writer *writer, struct bytes bytes)
{
	size_t waiting = writer->unsent_files.count;
	size_t files = MIN(waiting, (size_t)CAPTURE_FILES_PER_MESSAGE);
	struct iovec data = {(void *)bytes.data, files < waiting ? 1 : bytes.size};
	struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(CAPTURE_FILES_PER_MESSAGE * sizeof(int))] =
		{0};
	int *descriptors = writer->unsent_files.items;
	if (files) {
		message.msg_control = control;
		message.msg_controllen = CMSG_SPACE(files * sizeof(int));
		struct cmsghdr *header = (struct cmsghdr *)control;
		header->cmsg_len = CMSG_LEN(files * sizeof(int));
		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(header), descriptors, files * sizeof(int));
	}
	ssize_t sent = sendmsg(writer->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent > 0 && files) {
		writer->unsent_files.count -= files;
		memmove(descriptors, descriptors + files, (waiting - files) * sizeof(int));
	}
	return sent;
}

struct error *capture_flush(struct capture_writer *writer, size_t backlog)
{
	struct bytes left = buffer_bytes(&writer->unsent);
	int failure = 0;
	while (left.size && !failure) {
		ssize_t sent = send_some(writer, left);
		if (sent >= 0)
			left = bytes_of(left.data + sent, left.size - sent);
		else if (errno != EAGAIN && errno != EINTR)
			failure = errno;
		else if (left.size <= backlog)
			break;
		else
			poll(&(struct pollfd){writer->socket, POLLOUT, 0}, 1, -1);
	}
	buffer_drop_front(&writer->unsent, writer->unsent.count - left.size);
	return failure ? error_os(failure, "cannot write the capture stream") : NULL;
}

int link_open_channel(struct link *link, enum channel_id id)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return -1;
	fcntl(sockets[0], F_SETFL, O_NONBLOCK);
	link->channels[id].source = sockets[0];
	link->channels[id].sink = fcntl(sockets[0], F_DUPFD_CLOEXEC, 0);
	return sockets[1];
}
