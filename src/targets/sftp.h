/* Writes one file through an SFTP server, for a target that has no shell of POSIX. */
#pragma once

#include "base/bytes.h"

/* `socket` blocks. */
bool sftp_put(int socket, const char *name, struct bytes contents);
