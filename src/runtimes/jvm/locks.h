/* Says which monitor or java.util.concurrent object a thread waits for, and who holds it. */
#pragma once

#include "runtimes/jvm/threads.h"

/* As a runtime's name_wait. */
bool locks_name_wait(struct threads *threads, uint32_t tid, const struct readings *readings,
		     struct managed_wait *wait);
