#include "capture/writer.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

void capture_writer_init(struct capture_writer *writer, int socket)
{
	*writer = (struct capture_writer){.socket = socket};
	put_text(&writer->unsent, CAPTURE_MAGIC);
	put_u8(&writer->unsent, CAPTURE_VERSION);
}

void capture_writer_deinit(struct capture_writer *writer)
{
	buffer_deinit(&writer->unsent);
	buffer_deinit(&writer->fields);
	vector_free(&writer->unsent_files);
}

void capture_write(struct capture_writer *writer, const struct record *record)
{
	writer->fields.count = 0;
	record_encode(record, &writer->fields);
	put_uleb(&writer->unsent, record->type);
	put_counted(&writer->unsent, buffer_bytes(&writer->fields));
}

void capture_write_object(struct capture_writer *writer, const struct code_object *object, int file)
{
	capture_write(writer, &(struct record){RECORD_OBJECT, .object = {*object, file >= 0}});
	if (file >= 0)
		vector_push(&writer->unsent_files, file);
}

void capture_write_number(struct capture_writer *writer, enum fact_key key, uint64_t number)
{
	capture_write(writer,
		      &(struct record){RECORD_FACT, .fact = {fact_name(key), .number = number}});
}

void capture_write_text(struct capture_writer *writer, enum fact_key key, const char *text)
{
	capture_write(writer,
		      &(struct record){RECORD_FACT, .fact = {fact_name(key), .text = text}});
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
