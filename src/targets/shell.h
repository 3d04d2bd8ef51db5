/* A dialogue with a shell on the target. */
#pragma once

#include "base/buffer.h"
#include "targets/carrier.h"

struct shell {
	struct carrier *carrier;
	int interruption; /* ends any wait by becoming readable; may be -1 */
	struct buffer line;
	bool has_ended;
};

/* Sends a line. A shell reads ahead, so all that is sent next must wait for the answer. */
MUST_CHECK struct error *shell_ask(struct shell *shell, const char **answer, const char *format,
				   ...) PRINTF_LIKE(3, 4);
/* The same for bytes that a command is waiting for. An answer lasts until the next. */
MUST_CHECK struct error *shell_feed(struct shell *shell, const char **answer, struct bytes bytes);

static inline const char *shell_target(const struct shell *shell)
{
	return shell->carrier->address->text;
}

static inline void shell_deinit(struct shell *shell)
{
	buffer_deinit(&shell->line);
}
