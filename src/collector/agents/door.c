#include "collector/agents/door.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/random.h>

#include "base/file.h"
#include "base/text.h"
#include "engines/procfs.h"

enum {
	MOST_CALLERS = 512,
	BACKLOG = 4096,
};

static void add_to_list(const char *variable, const char *item)
{
	const char *rest = getenv(variable) ?: "";
	AUTO_FREE char *list = must_format("%s%s%s", item, *rest ? ":" : "", rest);
	setenv(variable, list, true);
}

static struct error *lead_to_library(struct door *door, const struct plan *plan)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *folder = path_folder(self ?: "");
	AUTO_FREE char *path = must_format("%s/%s", folder, plan_agent_library(plan));
	door->library = open(path, O_RDONLY | O_CLOEXEC);
	if (door->library < 0)
		return error_remedy(
			error_os(errno, "cannot read '%s'", path),
			"install attune again, or copy that file beside attune-collect");
	array_each(variable, ((const char *const[]){AGENT_LIBRARY_VARIABLE, "INTEL_LIBITTNOTIFY64",
						    "INTEL_JIT_PROFILER64"}))
		if (!plan->ignores_annotations)
			setenv(*variable, path, true);
	if (plan->agent_job == JOB_OF_ANNOTATIONS)
		return NULL;
	/* The loaders split their lists at these, and know no quoting. */
	AUTO_FREE char *alias = strpbrk(path, " :$")
					? must_format("/proc/%d/fd/%d", getpid(), door->library)
					: NULL;
	if (plan->agent_job == JOB_OF_DEVICES) {
		add_to_list("OPENCL_LAYERS", alias ?: path);
		setenv("CUDA_INJECTION64_PATH", path, true);
		if (!plan->ignores_annotations)
			setenv("NVTX_INJECTION64_PATH", path, true);
		return NULL;
	}
	add_to_list("LD_PRELOAD", alias ?: path);
	/* Or a program with AddressSanitizer would refuse to start. */
	add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
	return NULL;
}

static void watch(const struct door *door, int fd)
{
	epoll_ctl(door->wakeup, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

static char own_confinement(void)
{
	AUTO(buffer) struct buffer status = {0};
	struct confinement confinement = {0};
	confinement_read(&confinement, bytes_of_text(procfs_read(getpid(), "status", &status)));
	return confinement_letter(&confinement);
}

struct error *door_open(struct door *door, const struct plan *plan)
{
	*door = (struct door){true, .library = -1};
	door->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	door->wakeup = epoll_create1(EPOLL_CLOEXEC);
	door->spare = fcntl(door->wakeup, F_DUPFD_CLOEXEC, 0);
	uint8_t secret[sizeof(door->keys) / 2] = {0};
	bool is_random = getrandom(secret, sizeof(secret), 0) == sizeof(secret);
	AUTO(buffer) struct buffer digits = {0};
	put_hex(&digits, bytes_of(secret, sizeof(secret)));
	put_u8(&digits, own_confinement());
	memcpy(&door->keys, digits.items, sizeof(door->keys));
	struct sockaddr_un address;
	socklen_t size = agent_socket_address(&door->keys, &address);
	if (!is_random || door->wakeup < 0 ||
	    bind(door->listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(door->listener, BACKLOG) < 0)
		return error_remedy(error_os(errno, "cannot listen for the program's agent"),
				    "see whether a sandbox forbids local sockets");
	watch(door, door->listener);
	door->message = must_calloc(1, LARGEST_AGENT_MESSAGE);
	TRY(lead_to_library(door, plan));
	setenv(AGENT_KEYS_VARIABLE, buffer_text(&digits), true);
	return NULL;
}

void door_deinit(struct door *door)
{
	if (!door->is_open)
		return;
	vector_each(caller, &door->callers)
		close(*caller);
	vector_free(&door->callers);
	close_descriptor(&door->listener);
	close_descriptor(&door->wakeup);
	close_descriptor(&door->library);
	close_descriptor(&door->spare);
	free(door->message);
	*door = (struct door){0};
}

/* It keeps the caller waiting only if that has yet to speak. */
static bool hear(struct door *door, int caller, struct asked *asked)
{
	ssize_t size = recv(caller, door->message, LARGEST_AGENT_MESSAGE, MSG_DONTWAIT);
	if (size < 0 && errno == EAGAIN) {
		if (door->callers.count == MOST_CALLERS) {
			close(door->callers.items[0]);
			memmove(door->callers.items, door->callers.items + 1,
				--door->callers.count * sizeof(int));
		}
		vector_push(&door->callers, caller);
		watch(door, caller);
		return false;
	}
	const struct agent_message *message = door->message;
	struct ucred peer;
	if (size < (ssize_t)sizeof(*message) ||
	    memcmp(message->key, door->keys.of_agent, AGENT_KEY_SIZE) != 0 ||
	    getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0) {
		close(caller);
		return false;
	}
	*asked = (struct asked){caller, peer.pid, message,
				bytes_of(message + 1, size - sizeof(*message))};
	return true;
}

/* One that stayed in the queue would wait in vain, and wake us for ever. */
static int accept_or_turn_away(struct door *door)
{
	int caller = accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);
	if (caller < 0 && errno == EMFILE) {
		door->has_turned_away = true;
		close_descriptor(&door->spare);
		close_descriptor(&(int){accept4(door->listener, NULL, NULL, SOCK_CLOEXEC)});
		door->spare = fcntl(door->wakeup, F_DUPFD_CLOEXEC, 0);
	}
	return caller;
}

static int take_caller(struct door *door, int fd)
{
	if (fd == door->listener)
		return accept_or_turn_away(door);
	size_t kept = 0;
	vector_each(caller, &door->callers)
		if (*caller != fd)
			door->callers.items[kept++] = *caller;
	door->callers.count = kept;
	return fd;
}

bool door_next(struct door *door, struct asked *asked)
{
	struct epoll_event event;
	for (size_t turn = 0;
	     door->is_open && turn < MOST_CALLERS && epoll_wait(door->wakeup, &event, 1, 0) == 1;
	     turn++) {
		int caller = take_caller(door, event.data.fd);
		if (caller >= 0 && hear(door, caller, asked))
			return true;
	}
	return false;
}

void door_answer(const struct door *door, const struct asked *asked, struct answer *answer)
{
	AUTO_CLOSE int caller = asked->caller;
	if (!answer)
		return;
	struct agent_message reply = {0};
	memcpy(reply.key, door->keys.of_collector, AGENT_KEY_SIZE);
	memcpy(reply.values, answer->values, sizeof(reply.values));
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {.bytes = {0}};
	control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
	memcpy(CMSG_DATA(&control.header), &answer->file, sizeof(int));
	struct iovec parts[] = {{&reply, sizeof(reply)}, {answer->rest.items, answer->rest.count}};
	sendmsg(caller,
		&(struct msghdr){.msg_iov = parts,
				 .msg_iovlen = ARRAY_SIZE(parts),
				 .msg_control = &control,
				 .msg_controllen = answer->file >= 0 ? sizeof(control) : 0},
		MSG_NOSIGNAL | MSG_DONTWAIT);
	close_descriptor(&answer->file);
	buffer_deinit(&answer->rest);
}
