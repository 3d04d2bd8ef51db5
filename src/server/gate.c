#include "server/gate.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/random.h>

#include "base/text.h"

static struct error *make_secret(char secret[SECRET_LENGTH + 1])
{
	uint8_t random[SECRET_LENGTH / 2];
	if (getentropy(random, sizeof(random)) < 0)
		return error_os(errno, "cannot get random bytes");
	AUTO(buffer) struct buffer text = {0};
	put_hex(&text, bytes_of(random, sizeof(random)));
	memcpy(secret, buffer_text(&text), SECRET_LENGTH + 1);
	return NULL;
}

struct error *gate_init(struct gate *gate)
{
	return make_secret(gate->token) ?: make_secret(gate->ticket);
}

/* Any port will do, since a tunnel has its own. */
bool gate_admits_site(const char *host, const char *origin)
{
	return host &&
	       fnmatch("@(localhost|127.0.0.1|\\[::1\\])?(:+([0-9]))", host, FNM_EXTMATCH) == 0 &&
	       (!origin || (text_starts_with(origin, "http://") &&
			    text_equal(origin + strlen("http://"), host)));
}

/* The time that it takes tells nothing of the secret. */
static const char *path_after(const char *secret, const char *url)
{
	if (strlen(url) < SECRET_LENGTH + 2)
		return NULL;
	unsigned difference = (url[0] ^ '/') | (url[SECRET_LENGTH + 1] ^ '/');
	for (size_t i = 0; i < SECRET_LENGTH; i++)
		difference |= url[i + 1] ^ secret[i];
	return difference ? NULL : url + SECRET_LENGTH + 2;
}

const char *gate_path_within(const struct gate *gate, const char *url)
{
	return path_after(gate->token, url);
}

/* Asks the kernel about the far end of the connection. */
static bool is_own_socket(const struct sockaddr_in *peer, uint16_t own_port)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 question;
	} request = {{sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
		     {AF_INET, IPPROTO_TCP, .idiag_states = UINT32_MAX,
		      .id = {peer->sin_port,
			     htons(own_port),
			     {peer->sin_addr.s_addr},
			     {htonl(INADDR_LOOPBACK)},
			     .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg socket;
	} reply;
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	/* A socket that has been closed has no inode, and passes for root's. */
	return send(fd, &request, sizeof(request), 0) == sizeof(request) &&
	       recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) == sizeof(reply) &&
	       reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.socket.idiag_inode &&
	       reply.socket.idiag_uid == geteuid();
}

bool gate_honours_ticket(const struct gate *gate, const char *url, const struct sockaddr_in *peer,
			 uint16_t own_port)
{
	return path_after(gate->ticket, url) && is_own_socket(peer, own_port);
}
