/* For programs that plant waits between threads. */
#pragma once

#include <pthread.h>

#include "spin.h"

static INLINED double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

struct part {
	const char *name;
	void (*play)(void);
};

static void *play_part(void *argument)
{
	struct part part = *(struct part *)argument;
	free(argument);
	pthread_setname_np(pthread_self(), part.name);
	part.play();
	STAY_ON_STACK();
	return NULL;
}

static pthread_t start(const char *name, void (*play)(void))
{
	struct part *part = malloc(sizeof(*part));
	*part = (struct part){name, play};
	pthread_t thread;
	if (pthread_create(&thread, NULL, play_part, part))
		abort();
	return thread;
}
