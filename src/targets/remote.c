#include "targets/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "base/thread.h"
#include "targets/deploy.h"

enum {
	LONGEST_SILENCE_SECONDS = 30,
	/* For the relay to end what it has started. */
	CARRIER_PATIENCE_MS = 8000,
};

static void *carry(void *context)
{
	struct remote *remote = context;
	struct link *link = &remote->link;
	while (link_turn(link) && link->silent_seconds < LONGEST_SILENCE_SECONDS)
		continue;
	remote->is_broken = !link->channels[CHANNEL_CAPTURE].has_ended;
	shutdown(remote->carrier.socket, SHUT_WR);
	link_deliver_rest(link);
	link_deinit(link);
	return NULL;
}

static struct error *start_link(struct target *target, const struct target_setup *setup)
{
	struct remote *remote = target->remote;
	struct link *link = &remote->link;
	fcntl(remote->carrier.socket, F_SETFL, O_NONBLOCK);
	link_init(link, remote->carrier.socket, remote->carrier.socket);
	capture_writer_init(&target->requests, link_open_channel(link, CHANNEL_CAPTURE));
	fetcher_init(&remote->fetcher, link_open_channel(link, CHANNEL_FILES),
		     remote->address.text);
	if (setup->plan->command.size) {
		link->channels[CHANNEL_INPUT].source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
		link->channels[CHANNEL_OUTPUT].sink = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	}
	link->channels[CHANNEL_ERRORS].sink = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	/* It blocks SIGTTIN, so in the background, reading the terminal only ends the input. */
	TRY(thread_start(&remote->thread, 0, carry, remote));
	remote->has_thread = true;
	return NULL;
}

struct error *remote_start(struct target *target, const struct target_setup *setup)
{
	struct remote *remote = target->remote = must_calloc(1, sizeof(*remote));
	*remote = (struct remote){setup->address,
				  {&remote->address, setup->signal_mask, 0, -1},
				  .fetcher.socket = -1};
	AUTO(shell) struct shell shell = {&remote->carrier, setup->interruption};
	TRY(deploy_relay(&shell, setup->plan));
	return start_link(target, setup);
}

void remote_destroy(struct remote *remote)
{
	if (remote->has_thread)
		pthread_join(remote->thread, NULL);
	bool may_answer =
		remote->has_thread && remote->link.silent_seconds < LONGEST_SILENCE_SECONDS;
	carrier_end(&remote->carrier, may_answer ? CARRIER_PATIENCE_MS : 0);
	fetcher_deinit(&remote->fetcher);
	free(remote);
}
