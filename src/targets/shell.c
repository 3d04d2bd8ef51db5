#include "targets/shell.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/link.h"

/* Of banners, and of what the user's start-up files print. */
enum {
	MOST_CHATTER = 256 << 10
};

static struct error *await(const struct shell *shell, short event)
{
	struct pollfd watched[] = {{shell->carrier->socket, event}, {shell->interruption, POLLIN}};
	TEMP_FAILURE_RETRY(poll(watched, ARRAY_SIZE(watched), -1));
	return watched[1].revents ? error_remedy(error_new("interrupted while connecting to %s",
							   shell_target(shell)),
						 "nothing has been started there")
				  : NULL;
}

static struct error *explain_end(struct shell *shell)
{
	shell->has_ended = true;
	return error_remedy(
		error_new("cannot run a shell on %s", shell_target(shell)),
		"mend what the message above says, until the same client gives you one");
}

/* Byte by byte, since what follows the last answer is for the link. */
static struct error *read_answer(struct shell *shell, const char **answer)
{
	shell->line.count = 0;
	for (size_t total = 0; total < MOST_CHATTER; total++) {
		char byte;
		TRY(await(shell, POLLIN));
		if (recv(shell->carrier->socket, &byte, 1, 0) != 1)
			return explain_end(shell);
		if (byte != '\n') {
			put_u8(&shell->line, byte);
			continue;
		}
		const char *mark = strstr(buffer_text(&shell->line), LINK_ANSWER);
		if (mark) {
			*answer = mark + strlen(LINK_ANSWER);
			return NULL;
		}
		shell->line.count = 0;
	}
	return error_remedy(
		error_new("what runs on %s does not answer as a shell", shell_target(shell)),
		"see whether the account has a forced command, or a menu");
}

struct error *shell_feed(struct shell *shell, const char **answer, struct bytes bytes)
{
	while (bytes.size) {
		TRY(await(shell, POLLOUT));
		ssize_t sent = send(shell->carrier->socket, bytes.data, bytes.size,
				    MSG_NOSIGNAL | MSG_DONTWAIT);
		/* It may have said why. */
		if (sent < 0 && errno != EAGAIN)
			break;
		bytes = bytes_after(bytes, MAX(sent, 0));
	}
	return read_answer(shell, answer);
}

struct error *shell_ask(struct shell *shell, const char **answer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *command = must_vformat(format, arguments);
	va_end(arguments);
	AUTO_FREE char *line = must_format("%s\n", command);
	return shell_feed(shell, answer, bytes_of_text(line));
}
