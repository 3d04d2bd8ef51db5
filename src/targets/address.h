/* Which machine to collect on, and how that is reached. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

enum carrier_kind {
	CARRIER_NONE, /* it is this one */
	CARRIER_SSH,
	CARRIER_ADB,
	CARRIER_WINDOWS,
};

/* A zeroed one is this machine. */
struct target_address {
	enum carrier_kind kind;
	const char *text;    /* as the user wrote it */
	const char *machine; /* [USER@]HOST, or a serial number; NULL for the one device there is */
	const char *port;    /* may be NULL */
	bool wants_root;
};

MUST_CHECK struct error *target_address_parse(struct target_address *address, const char *text,
					      struct arena *arena);
/*
 * The words that run `command` there, with NULL after the last. `argument` may be NULL; alone, it
 * names a subsystem of ssh.
 */
void target_address_command(const struct target_address *address, const char *command,
			    const char *argument, struct arena *arena, text_list *words);
