/* The way to a port on Linux. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/proc_stat.h"
#include "base/text.h"
#include "runtimes/dotnet/port.h"

enum {
	LARGEST_PROC_FILE = 16 << 20,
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
	struct proc_stat stat = proc_stat_parse(read_proc(pid, "stat", &text));
	if (!stat.state)
		return false;
	port->name = must_format("dotnet-diagnostic-%" PRIu64 "-%" PRIu64 "-socket", own_pid,
				 stat.numbers[STAT_START_TIME]);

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

int port_send(const struct port *port, struct bytes message)
{
	AUTO_CLOSE int connection = port_connect(port);
	return connection >= 0 && send(connection, message.data, message.size, MSG_NOSIGNAL) ==
					  (ssize_t)message.size
		       ? take_descriptor(&connection)
		       : -1;
}
