/* What another machine sends: the frames of a link, or the answers of an SFTP server. */
#include "harness.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "capture/link.h"
#include "targets/sftp.h"

static void read_as_frames(struct bytes input)
{
	AUTO_CLOSE int in = memory_file(input);
	AUTO_CLOSE int delivered = memory_file(bytes_of(NULL, 0));
	lseek(in, 0, SEEK_SET);
	AUTO(link) struct link link;
	link_init(&link, in, fileno(nowhere()));
	array_each(channel, link.channels)
		channel->sink = fcntl(delivered, F_DUPFD_CLOEXEC, 0);
	while (link_turn(&link))
		;
	link_deliver_rest(&link);
	promise(lseek(delivered, 0, SEEK_CUR) <= (off_t)input.size);
}

static void read_as_sftp(struct bytes input)
{
	int pair[2];
	promise(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0);
	AUTO_CLOSE int client = pair[0], server = pair[1];
	promise(write(server, input.data, input.size) >= 0);
	shutdown(server, SHUT_WR);
	sftp_put(client, "name", bytes_of_text("contents"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as_frames(bytes_of(data, size));
	read_as_sftp(bytes_of(data, size));
	return 0;
}
