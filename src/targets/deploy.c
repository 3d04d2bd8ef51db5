#include "targets/deploy.h"

#include "base/text.h"
#include "capture/link.h"
#include "targets/parts.h"
#include "targets/windows.h"

#define SAY(words) "echo \"" LINK_ANSWER words "\""
#define FOLDER "\"$attune_folder\""

/* Android's shell may not look into an app, but may become one that is debuggable. */
static struct error *enter_app(struct shell *shell, const char *process, bool *has_entered)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer word = {0};
	/* An app's further processes are called PACKAGE:NAME. */
	put_shell_word(&word, arena_copy(&arena, process, strcspn(process, ":")));
	const char *package = buffer_text(&word), *answer;
	TRY(shell_ask(shell, &answer,
		      "if [ \"$(id -u)\" != 0 ] && run-as %s true </dev/null; then " SAY(
			      "app") "; exec run-as %s sh; else " SAY("shell") "; fi",
		      package, package));
	*has_entered = text_equal(answer, "app");
	return NULL;
}

/* Gives no `folder` for Windows. That has no sh, or Git's; an ssh that fails says so by 255. */
static struct error *find_parts(struct shell *shell, struct arena *arena, const char **folder)
{
	enum {
		STATUS_OF_SSH = 255,
		EXIT_PATIENCE_MS = 2000
	};
	const char *answer;
	struct error *error = shell_ask(shell, &answer, SAY("$(uname -s) $(uname -m)"));
	int status = shell->has_ended ? carrier_end(shell->carrier, EXIT_PATIENCE_MS) : 0;
	*folder = NULL;
	if (shell->carrier->address->kind == CARRIER_SSH &&
	    (error ? status > 0 && status != STATUS_OF_SSH && status != 126 && status != 127
		   : strstr(answer, "_NT-") != NULL)) {
		error_free(error);
		return NULL;
	}
	TRY(error);
	if (!text_starts_with(answer, "Linux "))
		return error_remedy(error_new("%s runs %.40s", shell_target(shell), answer),
				    "attune collects on Linux, Android and Windows");
	return find_collector_folder(arena_strdup(arena, answer + strlen("Linux ")), arena, folder);
}

/* The first of `places` that is the user's own, and from which programs may be run. */
static struct error *make_folder(struct shell *shell, const char *places, const char *version)
{
	const char *answer;
	TRY(shell_ask(shell, &answer,
		      "attune_folder=; for attune_place in %s; do (umask 077 && "
		      "mkdir -p \"$attune_place\" && [ -O \"$attune_place\" ] && "
		      "[ ! -h \"$attune_place\" ] && cd \"$attune_place\" && mkdir -p %.16s && "
		      ": >>trial && chmod 700 trial && [ -x trial ]) 2>/dev/null && "
		      "attune_folder=$attune_place/%.16s && break; done; " SAY("$attune_folder"),
		      places, version, version));
	return *answer ? NULL
		       : error_remedy(error_new("%s has no folder in which this user may write and "
						"run a program",
						shell_target(shell)),
				      "set TMPDIR there to one that is not mounted noexec");
}

static struct error *send_part(struct shell *shell, const struct part_file *file)
{
	const char *answer;
	TRY(shell_ask(shell, &answer,
		      "attune_file=" FOLDER
		      "/%s; " SAY("$(sha256sum 2>/dev/null <\"$attune_file\")"),
		      file->name));
	if (text_starts_with(answer, file->hash))
		return NULL;
	/* After a failure the shell must end, or it would take the rest for commands. */
	TRY(shell_ask(shell, &answer,
		      "%s; head -c %zu >\"$attune_file.$$\" && "
		      "case $(sha256sum <\"$attune_file.$$\") in %s*) ;; *) false; esac && "
		      "chmod 755 \"$attune_file.$$\" && "
		      "mv -f \"$attune_file.$$\" \"$attune_file\" && %s || "
		      "{ rm -f \"$attune_file.$$\"; %s; exit; }",
		      SAY("ready"), file->contents.count, file->hash, SAY("stored"),
		      SAY("failed")));
	TRY(shell_feed(shell, &answer, buffer_bytes(&file->contents)));
	return text_equal(answer, "stored")
		       ? NULL
		       : error_remedy(
				 error_new("%s did not arrive whole on %s", file->name,
					   shell_target(shell)),
				 "make room there, and see that it has 'head -c' and sha256sum");
}

static struct error *start_relay(struct shell *shell, const struct target_address *address)
{
	const char *answer, *as_root = address->kind == CARRIER_ADB ? "su 0" : "sudo -n";
	struct error *error = shell_ask(shell, &answer,
					"attune_as='%s'; [ \"$(id -u)\" = 0 ] && attune_as=; "
					"exec $attune_as " FOLDER "/" COLLECTOR_NAME " --relay",
					address->wants_root ? as_root : "");
	if (error ? !shell->has_ended : text_equal(answer, LINK_GREETING))
		return error;
	error_free(error);
	return error_remedy(error_new("the collector did not start on %s", shell_target(shell)),
			    "%s",
			    !address->wants_root ? "see the message above"
			    : address->kind == CARRIER_ADB
				    ? "--target-sudo needs a build of Android that has su"
				    : "--target-sudo needs a sudo that asks for no password; or "
				      "log in as root");
}

struct error *deploy_relay(struct shell *shell, const struct plan *plan)
{
	const struct target_address *address = shell->carrier->address;
	if (address->kind == CARRIER_WINDOWS)
		return windows_start_relay(shell);
	TRY(carrier_start(shell->carrier, "sh", NULL));
	AUTO(arena) struct arena arena = {0};
	bool is_android = address->kind == CARRIER_ADB, is_in_app = false;
	const char *name = plan->process_name, *folder;
	if (is_android && !address->wants_root && name && strchr(name, '.') && !strchr(name, '/'))
		TRY(enter_app(shell, name, &is_in_app));
	TRY(find_parts(shell, &arena, &folder));
	if (!folder)
		return windows_start_relay(shell);
	AUTO(part_file)
	struct part_file collector = {COLLECTOR_NAME}, agent = {plan_agent_library(plan)};
	TRY(part_file_read(&collector, folder));
	TRY(make_folder(
		shell,
		is_in_app    ? "\"$HOME/code_cache/attune\""
		: is_android ? "\"${TMPDIR:-/data/local/tmp}/attune-$(id -u)\""
			     : "\"${XDG_CACHE_HOME:-$HOME/.cache}/attune\" "
			       "\"${TMPDIR:-/tmp}/attune-$(id -u)\" \"/var/tmp/attune-$(id -u)\"",
		collector.hash));
	TRY(send_part(shell, &collector));
	if (agent.name) {
		TRY(part_file_read(&agent, folder));
		TRY(send_part(shell, &agent));
	}
	return start_relay(shell, address);
}
