/* Puts the collector on a target that has nothing but a shell, and starts it there. */
#pragma once

#include "model/plan.h"
#include "targets/shell.h"

/* After this, a relay speaks on the carrier's socket. */
MUST_CHECK struct error *deploy_relay(struct shell *shell, const struct plan *plan);
