#include "targets/address.h"

#include "base/text.h"

static struct error *refuse(const char *text)
{
	return error_remedy(
		error_usage("'%s' is not a target", text),
		"write --target ssh:[USER@]HOST[:PORT], adb[:SERIAL] or windows; for a process, "
		"write --target-pid or --target-process");
}

/* An IPv6 address has colons of its own, so it needs brackets before a port. */
static bool split_port(struct target_address *address, char *machine)
{
	char *opening = strchr(machine, '['), *colon = strrchr(machine, ':');
	char *closing = opening ? strchr(opening, ']') : NULL;
	if (colon && (closing ? colon == closing + 1 : colon == strchr(machine, ':'))) {
		*colon = '\0';
		address->port = colon + 1;
	}
	if (closing && !closing[1]) {
		*closing = '\0';
		memmove(opening, opening + 1, closing - opening);
	}
	const char *port = address->port;
	return !port || (*port && !port[strspn(port, "0123456789")]);
}

struct error *target_address_parse(struct target_address *address, const char *text,
				   struct arena *arena)
{
	char *machine = arena_strdup(arena, text);
	const char *kind = strsep(&machine, ":");
	*address = (struct target_address){.text = text, .machine = machine};
	if (text_equal(kind, "ssh") && machine && split_port(address, machine))
		address->kind = CARRIER_SSH;
	if (text_equal(kind, "adb"))
		address->kind = CARRIER_ADB;
	if (text_equal(text, "windows"))
		address->kind = CARRIER_WINDOWS;
	/* The client would take it for an option. */
	return !address->kind || (machine && (!*machine || *machine == '-')) ? refuse(text) : NULL;
}

/* WSL runs a program of Windows like one of its own. */
static const char *client_of(enum carrier_kind kind)
{
	static const char *const clients[][2] = {[CARRIER_SSH] = {"ATTUNE_SSH", "ssh"},
						 [CARRIER_ADB] = {"ATTUNE_ADB", "adb"},
						 [CARRIER_WINDOWS] = {"ATTUNE_WINE", "wine"}};
	const char *own = getenv(clients[kind][0]) ?: "";
	return *own						      ? own
	       : kind == CARRIER_WINDOWS && getenv("WSL_DISTRO_NAME") ? "exec"
								      : clients[kind][1];
}

void target_address_command(const struct target_address *address, const char *command,
			    const char *argument, struct arena *arena, text_list *words)
{
	const char *script = arena_format(arena, "%s \"$@\"", client_of(address->kind));
	const char *port = address->port, *machine = address->machine;
	const char *const own_words[][4] = {
		[CARRIER_SSH] = {port ? "-p" : NULL, port, command ? "-T" : "-s", machine},
		[CARRIER_ADB] = {machine ? "-s" : NULL, machine, "shell", "-T"},
		[CARRIER_WINDOWS] = {NULL}};
	const char *const *own = own_words[address->kind];
	array_each(word, ((const char *const[]){"sh", "-c", script, "attune", own[0], own[1],
						own[2], own[3], command, argument}))
		if (*word)
			vector_push(words, *word);
	vector_push(words, NULL);
}
