/* Puts the collector on a target that has nothing but a shell, and starts it there. */
#pragma once

#include "model/plan.h"
#include "targets/address.h"
#include "targets/shell.h"

/* After this, a relay speaks on the shell's socket. */
MUST_CHECK struct error *deploy_relay(struct shell *shell, const struct target_address *address,
				      const struct plan *plan);
