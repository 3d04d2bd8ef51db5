#include "targets/windows.h"

#include "base/text.h"
#include "capture/link.h"
#include "targets/parts.h"
#include "targets/sftp.h"

/* It greets with its own hash. */
static struct error *try_relay(struct shell *shell, const char *path, const char *hash,
			       bool *has_started)
{
	const char *answer = "";
	TRY(carrier_start(shell->carrier, path, "--relay"));
	shell->has_ended = false;
	struct error *error = shell_feed(shell, &answer, (struct bytes){0});
	*has_started = !error && text_starts_with(answer, LINK_GREETING " ") &&
		       text_ends_with(answer, hash);
	if (!shell->has_ended)
		return error;
	error_free(error);
	return NULL;
}

/* cmd and PowerShell have little in common but how a program of the home folder is run. */
static struct error *start_through_ssh(struct shell *shell, const struct part_file *collector,
				       bool *has_started)
{
	AUTO_FREE char *path = must_format(".\\attune-collect-%.16s.exe", collector->hash);
	TRY(try_relay(shell, path, collector->hash, has_started));
	if (*has_started)
		return NULL;
	TRY(carrier_start(shell->carrier, NULL, "sftp"));
	if (!sftp_put(shell->carrier->socket, path + strlen(".\\"),
		      buffer_bytes(&collector->contents)))
		return error_remedy(error_new("%s has no POSIX shell, and takes no file by SFTP",
					      shell_target(shell)),
				    "turn on its sftp subsystem, or copy " WINDOWS_COLLECTOR_NAME
				    " to the home folder there as %s",
				    path);
	return try_relay(shell, path, collector->hash, has_started);
}

struct error *windows_start_relay(struct shell *shell)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(part_file) struct part_file collector = {WINDOWS_COLLECTOR_NAME};
	const struct target_address *address = shell->carrier->address;
	const char *folder;
	bool has_started = false;
	if (address->wants_root)
		return error_remedy(error_usage("Windows has no sudo for --target-sudo"),
				    "leave it out, and be an administrator there");
	TRY(find_collector_folder(WINDOWS_FOLDER, &arena, &folder));
	TRY(part_file_read(&collector, folder));
	TRY(address->kind == CARRIER_SSH
		    ? start_through_ssh(shell, &collector, &has_started)
		    : try_relay(shell, arena_format(&arena, "%s/%s", folder, collector.name),
				collector.hash, &has_started));
	return has_started ? NULL
			   : error_remedy(error_new("the collector did not start on %s",
						    shell_target(shell)),
					  address->kind == CARRIER_SSH
						  ? "see the message above"
						  : "it takes WSL or Wine; ATTUNE_WINE names the "
						    "latter's command");
}
