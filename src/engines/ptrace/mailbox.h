/* Carries what the tracer reports to the collector's thread, so that no tracee waits for that. */
#pragma once

#include <pthread.h>

#include "engines/engine.h"

typedef VECTOR(struct letter *) letter_list;

struct mailbox {
	int doorbell; /* readable when there is news, or many samples */
	pthread_mutex_t lock;
	letter_list letters;
	size_t stack_bytes;
	uint64_t lost_samples;
};

/* Returns false with errno set. The mailbox must be deinitialised either way. */
bool mailbox_init(struct mailbox *mailbox);
void mailbox_deinit(struct mailbox *mailbox);
/* Copies what it is given, and never waits for the reader. */
struct engine_sink mailbox_sink(struct mailbox *mailbox);
/* Returns the number of samples that it has had no room for. */
uint64_t mailbox_deliver(struct mailbox *mailbox, const struct engine_sink *sink);
