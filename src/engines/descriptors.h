/* What another process's descriptor leads to, by way of /proc. */
#pragma once

#include "base/interner.h"
#include "engines/wait_site.h"

/* The kernel's tables of sockets are slow to read, so their names are kept. Zeroed, it is empty. */
struct descriptor_names {
	struct interner names;
	struct map name_by_socket;
};

/* Sets the inode, mode and name of the descriptor that is the site's first argument. */
void descriptor_describe(struct descriptor_names *known, uint32_t tid, struct wait_site *site);
void descriptor_names_deinit(struct descriptor_names *known);
