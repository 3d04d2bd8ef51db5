/* What a blocked thread is in the midst of, and what that says it waits for. */
#pragma once

#include "base/macros.h"
#include "model/sync_kind.h"

enum {
	DESCRIPTOR_NAME_SIZE = 256,
	FUTEX_WORDS = 4,
};

struct wait_site {
	uint64_t fingerprint; /* equal for waits that are likely to have one stack; may be 0 */
	int32_t call;	      /* the system call, or negative */
	bool is_32_bit, is_stopped, has_user_code;
	uint64_t arguments[4];

	/* Of the first argument, if that is a descriptor. */
	uint64_t inode;
	uint32_t mode;

	/* Only in a sighting. */
	uint32_t futex_words[FUTEX_WORDS]; /* from the futex on */
	char name[DESCRIPTOR_NAME_SIZE];   /* the descriptor's path or endpoint */
};

/* `device` is the kernel's own number for it. */
static inline uint64_t descriptor_identity(uint64_t inode, uint32_t device)
{
	return inode ^ (uint64_t)device << 32;
}

/* SYNC_FILE stands for any call on a descriptor, and SYNC_FUTEX for any on a futex. */
enum sync_kind call_sync_kind(int32_t call, bool is_32_bit);
enum sync_kind wait_site_kind(const struct wait_site *site);

static inline bool wait_site_is_on_futex(const struct wait_site *site)
{
	return call_sync_kind(site->call, site->is_32_bit) == SYNC_FUTEX;
}

/* The thread that holds the mutex or is being joined, as its own PID namespace calls it; or 0. */
uint32_t wait_site_holder(const struct wait_site *site);
/* Whatever the words at its futex are. */
bool wait_site_may_have_holder(const struct wait_site *site);
bool wait_site_has_timeout(const struct wait_site *site);

/* Addresses are in network order. It is named by the far end, if it has one. */
struct endpoint {
	uint8_t local[16], remote[16];
	uint16_t local_port, remote_port;
	bool is_version_6;
};

void wait_site_name_endpoint(struct wait_site *site, const struct endpoint *endpoint);
