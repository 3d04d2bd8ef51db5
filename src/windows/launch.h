/* Starts a program, suspended. */
#pragma once

#include "base/bytes.h"
#include "windows/system.h"

struct launch {
	PROCESS_INFORMATION started;
	HANDLE job; /* holds all that it starts; NULL where Windows refuses one */
};

/* `streams` are its three standard ones. */
MUST_CHECK struct error *launch_prepare(struct launch *launch, struct bytes command,
					const HANDLE streams[3]);
/* Windows has no way to ask for an end, so this is one. */
void launch_end(const struct launch *launch, unsigned status);
/* As a shell gives it, or -1 while it runs. */
int launch_exit_status(const struct launch *launch);
