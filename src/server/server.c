#include "server/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <poll.h>

#include "base/text.h"
#include "reports/html.h"
#include "server/routes.h"

enum {
	LONGEST_REQUEST = 128 << 10, /* with its parsed form; no route takes a body */
	MOST_CONNECTIONS = 128,
	IDLE_SECONDS = 60,
};

static enum MHD_Result send_answer(struct MHD_Connection *connection, unsigned status,
				   const char *type, struct bytes body, const char *location)
{
	AUTO_FREE char *policy = must_format("%s; frame-ancestors 'none'", html_policy());
	const char *const headers[][2] = {
		{"Content-Type", type},
		{"Content-Security-Policy", policy},
		{"X-Content-Type-Options", "nosniff"},
		{"Referrer-Policy", "same-origin"},
		{"Cross-Origin-Resource-Policy", "same-origin"},
		{"Cross-Origin-Opener-Policy", "same-origin"},
		{"Cache-Control", "no-store"},
		{"Location", location},
	};
	struct MHD_Response *response = MHD_create_response_from_buffer(
		body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
	array_each(header, headers)
		if ((*header)[1])
			MHD_add_response_header(response, (*header)[0], (*header)[1]);
	enum MHD_Result result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
	return send_answer(connection, status, "text/plain; charset=utf-8", bytes_of_text(why),
			   NULL);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result add_parameter(void *parameters, enum MHD_ValueKind kind, const char *name,
				     const char *value)
{
	(void)kind;
	vector_push((parameter_list *)parameters, (struct parameter){name, value ?: ""});
	return MHD_YES;
}

static void write_error(FILE *out, const struct error *error)
{
	AUTO(arena) struct arena arena = {0};
	page_write(out, json_pack("{ssss}", "error", text_made_valid(&arena, error->message),
				  "remedy", text_made_valid(&arena, error->remedy ?: "")));
}

static enum MHD_Result follow_route(struct server *server, struct MHD_Connection *connection,
				    const struct route *route, const char *path)
{
	AUTO_VECTOR parameter_list parameters = {0};
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &parameters);
	AUTO_FREE char *body = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&body, &size));
	struct error *error = route_follow(route, server, path, &parameters, out);
	unsigned status = !error		       ? MHD_HTTP_OK
			  : error->kind == ERROR_USAGE ? MHD_HTTP_BAD_REQUEST
						       : MHD_HTTP_UNPROCESSABLE_CONTENT;
	if (error)
		write_error(out, error);
	error_free(error);
	fclose(out);
	return send_answer(connection, status,
			   route->is_html && status == MHD_HTTP_OK ? "text/html; charset=utf-8"
								   : "application/json",
			   bytes_of(body, size), NULL);
}

/* NOLINTBEGIN(readability-non-const-parameter,readability-function-size): set by the library. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **is_begun)
/* NOLINTEND(readability-non-const-parameter,readability-function-size) */
{
	(void)version, (void)body, (void)body_size;
	struct server *server = context;
	if (!gate_admits_site(header(connection, "Host"), header(connection, "Origin")))
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "attune answers only its own page, at localhost or 127.0.0.1.\n");
	const struct sockaddr *peer =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
			->client_addr;
	if (gate_honours_ticket(&server->gate, url, (const struct sockaddr_in *)peer,
				server->port)) {
		AUTO_FREE char *location = must_format("/%s/", server->gate.token);
		return send_answer(connection, MHD_HTTP_SEE_OTHER, "text/plain", (struct bytes){0},
				   location);
	}
	const char *path = gate_path_within(&server->gate, url);
	if (!path)
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "Open the whole address that 'attune gui' printed. It is new at each "
			      "start.\n");
	if (header(connection, "Transfer-Encoding") ||
	    !text_equal(header(connection, "Content-Length") ?: "0", "0"))
		return refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE, "No request takes a body.\n");
	const struct route *route = route_at(path);
	if (!route)
		return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such route.\n");
	if (!text_equal(method, route->acts ? "POST" : "GET"))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
			      route->acts ? "Use POST.\n" : "Use GET.\n");
	/* An answer to the first call would close the connection. */
	if (!*is_begun) {
		*is_begun = server;
		return MHD_YES;
	}
	return follow_route(server, connection, route, path);
}

struct error *server_listen(struct server *server)
{
	TRY(gate_init(&server->gate));
	struct sockaddr_in address = {AF_INET, htons(server->port), {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(listener, MOST_CONNECTIONS) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &size) < 0)
		return error_remedy(error_os(errno, "cannot listen on 127.0.0.1:%u", server->port),
				    "give another --port, or leave it out to get a free one");
	server->port = ntohs(address.sin_port);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET,
		take_descriptor(&listener), MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		(size_t)LONGEST_REQUEST, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
	return server->daemon ? NULL
			      : error_remedy(error_os(errno, "cannot start the server"),
					     "raise the limit on open files: ulimit -n");
}

struct error *server_run(struct server *server, int stop)
{
	struct pollfd watched[] = {
		{stop, POLLIN},
		{MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN}};
	while (!watched[0].revents) {
		MHD_UNSIGNED_LONG_LONG timeout;
		bool has_timeout = MHD_get_timeout(server->daemon, &timeout) == MHD_YES;
		if (poll(watched, ARRAY_SIZE(watched), has_timeout ? (int)timeout : -1) < 0 &&
		    errno != EINTR)
			return error_os(errno, "cannot wait for requests");
		MHD_run(server->daemon);
	}
	return NULL;
}

void server_deinit(struct server *server)
{
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	launcher_deinit(&server->launcher);
	library_deinit(&server->library);
}
