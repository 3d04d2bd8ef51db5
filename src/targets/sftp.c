/* Version 3 of the protocol, which is OpenSSH's: draft-ietf-secsh-filexfer-02. */
#include "targets/sftp.h"

#include <endian.h>
#include <sys/socket.h>

#include "base/cursor.h"
#include "capture/files.h"

enum {
	VERSION = 3,
	FXP_INIT = 1,
	FXP_VERSION = 2,
	FXP_OPEN = 3,
	FXP_CLOSE = 4,
	FXP_WRITE = 6,
	FXP_STATUS = 101,
	FXP_HANDLE = 102,
	WRITE_CREATE_TRUNCATE = 0x02 | 0x08 | 0x10,
	LARGEST_WRITE = 32768,
	LARGEST_ANSWER = 34000,
};

static void put_number(struct buffer *packet, uint32_t number)
{
	put_bytes(packet, bytes_of(&(uint32_t){htobe32(number)}, sizeof(uint32_t)));
}

static void put_string(struct buffer *packet, struct bytes string)
{
	put_number(packet, string.size);
	put_bytes(packet, string);
}

/* Empties `packet`. Answers come in order, so all requests have the same id. */
static bool send_packet(int socket, uint8_t type, struct buffer *packet)
{
	AUTO(buffer) struct buffer whole = {0};
	put_number(&whole, 1 + sizeof(uint32_t) + packet->count);
	put_u8(&whole, type);
	put_number(&whole, VERSION);
	put_bytes(&whole, buffer_bytes(packet));
	packet->count = 0;
	return send(socket, whole.items, whole.count, MSG_NOSIGNAL) == (ssize_t)whole.count;
}

/* Gives what follows its type and id. It has failed unless the answer is of that type. */
static struct cursor receive_packet(int socket, uint8_t type, struct buffer *packet)
{
	uint32_t size = 0;
	size = read_exactly(socket, &size, sizeof(size)) ? be32toh(size) : 0;
	packet->count = 0;
	vector_extend_to(packet, size <= LARGEST_ANSWER ? size : 0);
	struct cursor answer = cursor_over(buffer_bytes(packet));
	answer.failed =
		!read_exactly(socket, packet->items, packet->count) || take_u8(&answer) != type;
	take_u32(&answer);
	return answer;
}

bool sftp_put(int socket, const char *name, struct bytes contents)
{
	AUTO(buffer) struct buffer request = {0}, opened = {0}, status = {0};
	if (!send_packet(socket, FXP_INIT, &request) ||
	    receive_packet(socket, FXP_VERSION, &status).failed)
		return false;
	put_string(&request, bytes_of_text(name));
	put_number(&request, WRITE_CREATE_TRUNCATE);
	put_number(&request, 0); /* no attributes */
	send_packet(socket, FXP_OPEN, &request);
	struct cursor answer = receive_packet(socket, FXP_HANDLE, &opened);
	struct bytes handle = take_bytes(&answer, be32toh(take_u32(&answer)));
	if (answer.failed)
		return false;
	size_t requests = 1;
	for (size_t offset = 0; offset < contents.size; offset += LARGEST_WRITE, requests++) {
		put_string(&request, handle);
		put_number(&request, 0);
		put_number(&request, offset);
		put_string(&request, bytes_up_to(bytes_after(contents, offset), LARGEST_WRITE));
		send_packet(socket, FXP_WRITE, &request);
	}
	put_string(&request, handle);
	send_packet(socket, FXP_CLOSE, &request);
	while (requests--) {
		answer = receive_packet(socket, FXP_STATUS, &status);
		if (take_u32(&answer) || answer.failed)
			return false;
	}
	return true;
}
