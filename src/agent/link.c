#include "agent/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/clock.h"

#pragma weak environ

enum link_state {
	LINK_UNTRIED,
	LINK_OPENING,
	LINK_SETTLED,
};

enum {
	PATIENCE_SECONDS = 5,
	PATIENCE_SECONDS_FOR_PATCHES = 60,
	RETRY_PERIOD = 100000,
	WORDS_BETWEEN_NUDGES = RING_WORDS / 8,
};

struct link agent_link;

static struct agent_keys keys;
static bool has_seen_environment;
/* A child puts its own over its parent's. */
static struct agent_memory *inherited_memory;

void link_read_keys(char *const *environment)
{
	struct bytes start = BYTES_LITERAL(AGENT_KEYS_VARIABLE "=");
	/* Only at the start: later, the program may be changing it. */
	if (!environment || has_seen_environment)
		return;
	has_seen_environment = true;
	for (; *environment; environment++) {
		struct bytes variable = bytes_of_text(*environment);
		if (bytes_start_with(variable, start) &&
		    variable.size == start.size + sizeof(keys) &&
		    wipe_on_fork(&agent_link, sizeof(agent_link)))
			memcpy(&keys, variable.data + start.size, sizeof(keys));
	}
}

/* A seccomp filter that the collector does not have too may kill the program for a socket. */
static bool is_confined(void)
{
	int fd = SYSTEM_CALL(openat, AT_FDCWD, (long)"/proc/thread-self/status",
			     O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fd != -ENOENT || SYSTEM_CALL(prctl, PR_GET_SECCOMP) > 0;
	struct confinement confinement = {0};
	char text[512] = {0};
	for (long size; (size = SYSTEM_CALL(read, fd, (long)text, sizeof(text))) > 0;)
		confinement_read(&confinement, bytes_of(text, size));
	SYSTEM_CALL(close, fd);
	return confinement_letter(&confinement) > keys.confinement;
}

static int connect_to_collector(void)
{
	if (is_confined()) {
		if (inherited_memory)
			inherited_memory->is_confined = true;
		return -EPERM;
	}
	struct sockaddr_un address;
	socklen_t size = agent_socket_address(&keys, &address);
	int fd = SYSTEM_CALL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK);
	int failure = fd < 0 ? fd : SYSTEM_CALL(connect, fd, (long)&address, size);
	if (failure && fd >= 0)
		SYSTEM_CALL(close, fd);
	if (failure == -ECONNREFUSED && agent_link.memory)
		agent_link.memory->is_closed = true;
	return failure ?: fd;
}

/* The kernel counts `left` down, so time for which the process was stopped is not held against us.
 */
static bool await(int fd, struct timespec *left)
{
	long ready;
	do
		ready = SYSTEM_CALL(ppoll, (long)&(struct pollfd){fd, POLLIN}, 1, (long)left);
	while (ready == -EINTR);
	return ready > 0;
}

static void sleep_a_little(void)
{
	await(-1, &(struct timespec){0, RETRY_PERIOD});
}

static bool receive_answer(int fd, struct question *question)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {.bytes = {0}};
	struct iovec parts[] = {{&question->message, sizeof(question->message)}, question->answer};
	struct msghdr message = {.msg_iov = parts,
				 .msg_iovlen = ARRAY_SIZE(parts),
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	long size = SYSTEM_CALL(recvmsg, fd, (long)&message, MSG_CMSG_CLOEXEC);
	bool is_genuine = size >= (long)sizeof(question->message) &&
			  memcmp(question->message.key, keys.of_collector, AGENT_KEY_SIZE) == 0;
	if (control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&question->file, CMSG_DATA(&control.header), sizeof(int));
	if (!is_genuine && question->file >= 0)
		SYSTEM_CALL(close, take_descriptor(&question->file));
	question->answer.iov_len = is_genuine ? size - sizeof(question->message) : 0;
	return is_genuine;
}

static bool converse(struct question *question, bool *is_unanswered)
{
	struct timespec left = {question->message.question == ASK_PATCHES
					? PATIENCE_SECONDS_FOR_PATCHES
					: PATIENCE_SECONDS};
	int fd = connect_to_collector();
	for (uint64_t waited = 0; fd == -EAGAIN && waited < PATIENCE_SECONDS * NS_PER_SECOND;
	     waited += RETRY_PERIOD) {
		sleep_a_little();
		fd = connect_to_collector();
	}
	*is_unanswered = fd == -EAGAIN;
	if (fd < 0)
		return false;
	struct iovec parts[1 + ARRAY_SIZE(question->parts)] = {
		{&question->message, sizeof(question->message)}};
	memcpy(parts + 1, question->parts, sizeof(question->parts));
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts)};
	bool is_sent = SYSTEM_CALL(sendmsg, fd, (long)&message, MSG_NOSIGNAL) > 0;
	*is_unanswered = is_sent && !await(fd, &left);
	bool is_answered = is_sent && !*is_unanswered && receive_answer(fd, question);
	SYSTEM_CALL(close, fd);
	return is_answered;
}

bool link_ask(struct question *question)
{
	question->file = -1;
	const struct agent_memory *memory = agent_link.memory;
	if (memory &&
	    (link_is_closed() || agent_link.unanswered_at == SHARED_LOAD(memory->heartbeat) + 1))
		return false;
	memcpy(question->message.key, keys.of_agent, AGENT_KEY_SIZE);
	question->message.agent = agent_link.id;
	question->message.tid = SYSTEM_CALL(gettid, 0);
	uint64_t mask = signals_block();
	bool is_unanswered, is_answered = converse(question, &is_unanswered);
	if (is_unanswered && memory)
		agent_link.unanswered_at = SHARED_LOAD(memory->heartbeat) + 1;
	signals_restore(mask);
	return is_answered;
}

static void say_hello(void)
{
	agent_link.pid = SYSTEM_CALL(getpid, 0);
	struct question hello = {{.question = ASK_HELLO, .values = {agent_link.pid}}};
	if (!link_ask(&hello) || hello.file < 0)
		return;
	const uint64_t *answer = hello.message.values;
	long address = SYSTEM_CALL(mmap, (long)inherited_memory, agent_memory_size(answer[1]),
				   PROT_READ | PROT_WRITE,
				   MAP_SHARED | (inherited_memory ? MAP_FIXED : 0), hello.file);
	SYSTEM_CALL(close, hello.file);
	if (address < 0)
		return;
	SYSTEM_CALL(madvise, address, agent_memory_size(answer[1]), MADV_DONTDUMP);
	agent_link.memory = inherited_memory = (struct agent_memory *)address;
	agent_link.job = answer[1];
	agent_link.allocation_interval = answer[2];
	SHARED_STORE(agent_link.id, answer[0]);
}

bool link_open(void)
{
	if (&environ)
		link_read_keys(environ);
	if (*keys.socket && SHARED_LOAD(agent_link.state) != LINK_SETTLED) {
		uint64_t mask = signals_block();
		uint32_t state = LINK_UNTRIED;
		if (SHARED_SWAP(agent_link.state, state, LINK_OPENING)) {
			say_hello();
			SHARED_STORE(agent_link.state, LINK_SETTLED);
		}
		while (SHARED_LOAD(agent_link.state) != LINK_SETTLED)
			sleep_a_little();
		signals_restore(mask);
	}
	return agent_link.id && !link_is_closed();
}

static bool has_room(const struct agent_memory *memory, uint64_t head, size_t words)
{
	return (int64_t)(head + words - SHARED_LOAD(memory->tail)) <= RING_WORDS;
}

/* A record that was begun and never finished, as under a longjmp, stops the tail for good. */
static bool await_room(const struct agent_memory *memory, size_t words)
{
	uint64_t tail = SHARED_LOAD(memory->tail);
	for (uint64_t waited = 0; agent_link.stuck_at != tail + 1; waited += RETRY_PERIOD) {
		struct question question = {{.question = ASK_ROOM}};
		if (!link_ask(&question))
			return false;
		if (SHARED_LOAD(memory->tail) != tail ||
		    has_room(memory, SHARED_LOAD(memory->head), words))
			return true;
		if (waited >= PATIENCE_SECONDS * NS_PER_SECOND)
			agent_link.stuck_at = tail + 1;
		sleep_a_little();
	}
	return false;
}

static void nudge_collector(void)
{
	int fd = connect_to_collector();
	if (fd >= 0)
		SYSTEM_CALL(close, fd);
}

static uint64_t word_of_header(struct agent_header header)
{
	return (uint64_t)header.tid << 32 | (uint64_t)header.words << 16 | header.news;
}

bool link_tell(struct agent_header header, const void *words, struct bytes rest)
{
	struct agent_memory *memory = agent_link.memory;
	size_t count = header.words, size = 1 + count + (rest.size + 7) / 8;
	uint64_t head = __atomic_load_n(&memory->head, __ATOMIC_RELAXED);
	do {
		while (UNLIKELY(!has_room(memory, head, size))) {
			/* Only where the timing is of no interest is the target held back. */
			if (agent_link.job != JOB_OF_HEAP || !await_room(memory, size)) {
				link_count_loss(loss_of_news(header.news));
				return false;
			}
			head = SHARED_LOAD(memory->head);
		}
	} while (!SHARED_SWAP(memory->head, head, head + size));

	/* The size comes first, so that a reader can step over a record whose writer was killed. */
	header.words = size;
	uint64_t *first = &memory->ring[head % RING_WORDS], next = head + 1;
	__atomic_store_n(first, word_of_header((struct agent_header){0, size}), __ATOMIC_RELAXED);
	KEEP_ORDER();
	for (size_t i = 0; i < count; i++)
		memcpy(&memory->ring[next++ % RING_WORDS], (const char *)words + 8 * i, 8);
	for (; rest.size >= 8; rest.data += 8, rest.size -= 8)
		memcpy(&memory->ring[next++ % RING_WORDS], rest.data, 8);
	if (rest.size)
		memcpy(&memory->ring[next % RING_WORDS], rest.data, rest.size);
	SHARED_STORE(*first, word_of_header(header));
	if (UNLIKELY(head / WORDS_BETWEEN_NUDGES != (head + size) / WORDS_BETWEEN_NUDGES))
		nudge_collector();
	return true;
}
