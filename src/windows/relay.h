/* Speaks to a host on the standard streams, as the relay of Linux does. */
#pragma once

#include "windows/session.h"

MUST_CHECK struct error *relay_serve(struct session *session);
