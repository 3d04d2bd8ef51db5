/* Starts threads that leave all signals to the others. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* A `stack_size` of 0 is the usual one. */
MUST_CHECK struct error *thread_start(pthread_t *thread, size_t stack_size,
				      void *(*run)(void *context), void *context);
