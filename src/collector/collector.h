/*
 * collector/ runs a plan on the machine of the target: it launches the program, follows its
 * processes and mappings, unwinds each snapshot as it arrives and writes the capture stream. It is
 * single-threaded. Stack bytes never leave it.
 */
#pragma once

#include "base/error.h"

/*
 * Serves one host on `socket`, from its plan to the end of the collection. A failure is sent to
 * the host; only one that could not be sent is returned. The program outlives a host that dies.
 */
MUST_CHECK struct error *collector_serve(int socket);
