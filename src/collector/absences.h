/* Makes the event for a stretch of time that a thread was off the CPU. */
#pragma once

#include "collector/accountant.h"

/* From the life's `since` to `end`. `waking` is NULL if the thread is still off the CPU then. */
void absence_record(struct accountant *accountant, struct live_thread *thread, uint64_t end,
		    const struct waking *waking);
/* Writes the waits that were held back for want of a precedent. */
void absence_record_unexplained(struct accountant *accountant, struct live_thread *thread);
