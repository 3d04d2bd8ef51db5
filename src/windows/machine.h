/* What this machine is, and what can be done on it. */
#pragma once

#include "capture/writer.h"

void machine_write_facts(struct capture_writer *writer);
void machine_write_abilities(struct capture_writer *writer);
/* Turns on this process's right to open those of other users. Returns whether it has that. */
bool machine_allow_debugging(void);
