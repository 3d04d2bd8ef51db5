/* Starts attune-collect.exe: on this machine, or on one that ssh reaches. */
#pragma once

#include "targets/shell.h"

/* After this, a relay speaks on the carrier's socket. */
MUST_CHECK struct error *windows_start_relay(struct shell *shell);
