#include "runtimes/dotnet/port.h"

#include "runtimes/dotnet/events.h"

#define MAGIC BYTES_LITERAL("DOTNET_IPC_V1\0")

enum {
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
	return port_send(port, buffer_bytes(&message));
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
