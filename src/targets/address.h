/* Which machine to collect on, and how that is reached. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

enum carrier_kind {
	CARRIER_NONE, /* it is this one */
	CARRIER_SSH,
	CARRIER_ADB,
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
/* The words of a command that runs a shell there, with NULL after the last. */
void target_address_shell(const struct target_address *address, struct arena *arena,
			  text_list *words);
