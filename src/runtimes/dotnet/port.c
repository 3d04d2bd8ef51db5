#include "runtimes/dotnet/port.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/text.h"
#include "runtimes/dotnet/events.h"

#define MAGIC BYTES_LITERAL("DOTNET_IPC_V1\0")

enum {
	LARGEST_PROC_FILE = 16 << 20,
	START_TIME_FIELD = 22,
	HEADER_SIZE = 20,
	EVENT_PIPE_COMMANDS = 2,
	STOP_TRACING = 1,
	REPLY_OK = 0,
	NETTRACE_FORMAT = 1,
	/* The most that the runtime holds for us. It takes the memory only as it needs it. */
	BUFFER_MEGABYTES = 64,
	LEVEL_VERBOSE = 5,
};

enum keyword {
	KEYWORD_GC = 0x1,
	KEYWORD_LOADER = 0x8,
	KEYWORD_JIT = 0x10,
	KEYWORD_END_RUNDOWN = 0x100,
	KEYWORD_CONTENTION = 0x4000,
	KEYWORD_IL_MAP = 0x20000,
	KEYWORDS_OF_CODE = KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_IL_MAP,
};

static const char *read_proc(uint32_t pid, const char *file, struct buffer *contents)
{
	AUTO_FREE char *path = must_format("/proc/%u/%s", pid, file);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	contents->count = 0;
	file_read_all(fd, LARGEST_PROC_FILE, contents);
	return buffer_text(contents);
}

/* `prefix` is its name and the equals sign. */
static const char *find_variable(const struct buffer *environment, const char *prefix)
{
	for (struct cursor cursor = cursor_over(buffer_bytes(environment)); cursor_left(&cursor);) {
		const char *entry = take_cstr(&cursor);
		if (text_starts_with(entry, prefix))
			return entry + strlen(prefix);
	}
	return "";
}

bool port_find(struct port *port, uint32_t pid)
{
	*port = (struct port){pid};
	AUTO(buffer) struct buffer text = {0};
	uint64_t own_pid = pid;
	const char *ids = strstr(read_proc(pid, "status", &text), "\nNSpid:");
	for (char *id = (char *)(ids ? ids + strlen("\nNSpid:") : ""); *id == '\t';)
		own_pid = strtoul(id, &id, 10);
	const char *field = strrchr(read_proc(pid, "stat", &text), ')');
	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;
	port->name = must_format("dotnet-diagnostic-%" PRIu64 "-%llu-socket", own_pid,
				 strtoull(field, NULL, 10));

	read_proc(pid, "environ", &text);
	const char *folder = find_variable(&text, "TMPDIR=");
	port->folder =
		must_format("/proc/%u/%s/%s", pid, *folder && *folder != '/' ? "cwd" : "root",
			    *folder ? folder : "tmp");
	array_each(prefix,
		   ((const char *[]){"DOTNET_EnableDiagnostics=", "DOTNET_EnableDiagnostics_IPC=",
				     "COMPlus_EnableDiagnostics="}))
		port->is_turned_off |= text_equal(find_variable(&text, *prefix), "0");
	return true;
}

void port_deinit(struct port *port)
{
	free(port->folder);
	free(port->name);
}

/* Through a descriptor, as an address has little room. Nobody but the process is sent anything. */
static int port_connect(const struct port *port)
{
	AUTO_CLOSE int folder = open(port->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int file =
		folder < 0 ? -1 : openat(folder, port->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0)
		return -1;
	struct sockaddr_un address = {AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connect(connection, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	struct ucred peer = {0};
	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	errno = EADDRINUSE;
	return (uint32_t)peer.pid == port->pid ? take_descriptor(&connection) : -1;
}

static void put_number(struct buffer *out, uint64_t number, size_t size)
{
	put_bytes(out, bytes_of(&number, size));
}

static int send_request(const struct port *port, uint8_t command, struct bytes payload)
{
	AUTO(buffer) struct buffer message = {0};
	put_bytes(&message, MAGIC);
	put_number(&message, HEADER_SIZE + payload.size, 2);
	put_u8(&message, EVENT_PIPE_COMMANDS);
	put_u8(&message, command);
	put_number(&message, 0, 2);
	put_bytes(&message, payload);
	AUTO_CLOSE int connection = port_connect(port);
	return connection >= 0 && send(connection, message.items, message.count, MSG_NOSIGNAL) ==
					  (ssize_t)message.count
		       ? take_descriptor(&connection)
		       : -1;
}

static void put_provider(struct buffer *out, const char *name, uint64_t keywords, bool has_filter)
{
	static const uint32_t wanted[] = {
#define X(name, id, rundown_id) id,
		CLR_EVENTS(X)
#undef X
	};
	put_number(out, keywords, 8);
	put_number(out, LEVEL_VERBOSE, 4);
	put_number(out, strlen(name) + 1, 4);
	for (size_t i = 0; i <= strlen(name); i++)
		put_number(out, name[i], 2);
	put_number(out, 0, 4); /* no arguments */
	if (has_filter) {
		put_u8(out, true);
		put_number(out, ARRAY_SIZE(wanted), 4);
		put_bytes(out, bytes_of(wanted, sizeof(wanted)));
	}
}

int port_start_session(const struct port *port, enum tracing_request request,
		       enum session_purpose purpose)
{
	AUTO(buffer) struct buffer payload = {0};
	bool is_rundown = purpose == FOR_RUNDOWN;
	if (request >= TRACING_WITH_FILTER)
		put_number(&payload, 0, 4); /* as a stream */
	put_number(&payload, BUFFER_MEGABYTES, 4);
	put_number(&payload, NETTRACE_FORMAT, 4);
	if (request >= TRACING_WITH_RUNDOWN_KEYWORDS)
		put_number(&payload, is_rundown ? KEYWORDS_OF_CODE | KEYWORD_END_RUNDOWN : 0, 8);
	else
		put_u8(&payload, is_rundown);
	if (request >= TRACING_WITHOUT_STACKS)
		put_u8(&payload, false);
	put_number(&payload, 1, 4);
	/* A rundown comes when its session stops. That needs a provider, but none that exists. */
	put_provider(&payload, is_rundown ? "attune" : "Microsoft-Windows-DotNETRuntime",
		     KEYWORDS_OF_CODE | KEYWORD_GC |
			     (purpose == FOR_LOCKS_TOO ? KEYWORD_CONTENTION : 0),
		     request >= TRACING_WITH_FILTER);
	return send_request(port, request, buffer_bytes(&payload));
}

int port_stop_session(const struct port *port, uint64_t session)
{
	return send_request(port, STOP_TRACING, bytes_of(&session, sizeof(session)));
}

size_t port_read_reply(struct bytes received, uint64_t *session)
{
	struct cursor reply = cursor_over(received);
	bool is_sound = bytes_equal(take_bytes(&reply, MAGIC.size), MAGIC);
	size_t size = MAX(take_u16(&reply), HEADER_SIZE);
	take_u8(&reply);
	is_sound &= take_u8(&reply) == REPLY_OK;
	take_u16(&reply);
	*session = is_sound ? take_u64(&reply) : 0;
	return size <= received.size ? size : 0;
}
