#include "targets/address.h"

#include "base/text.h"

static struct error *refuse(const char *text)
{
	return error_remedy(error_usage("'%s' is not a target", text),
			    "write --target ssh:[USER@]HOST[:PORT] or adb[:SERIAL]; for a process, "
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
	/* The client would take it for an option. */
	return !address->kind || (machine && (!*machine || *machine == '-')) ? refuse(text) : NULL;
}

void target_address_shell(const struct target_address *address, struct arena *arena,
			  text_list *words)
{
	bool is_ssh = address->kind == CARRIER_SSH;
	const char *client = is_ssh ? "ssh" : "adb";
	const char *own = getenv(is_ssh ? "ATTUNE_SSH" : "ATTUNE_ADB");
	const char *script = arena_format(arena, "%s \"$@\"", own && *own ? own : client);
	const char *choice = is_ssh ? address->port : address->machine;
	array_each(word, ((const char *const[]){"sh", "-c", script, client,
						choice ? (is_ssh ? "-p" : "-s") : NULL, choice,
						is_ssh ? "-T" : "shell",
						is_ssh ? address->machine : "-T", "sh"}))
		if (*word)
			vector_push(words, *word);
	vector_push(words, NULL);
}
