/* Finds out what works on this machine by trying it, on idle processes that it starts for that. */
#pragma once

#include "capture/writer.h"
#include "collector/launch.h"

MUST_CHECK struct error *probe_machine(struct capture_writer *writer,
				       const struct inherited_signals *signals);
