/* Tells the host what machine the collection runs on. */
#pragma once

#include "capture/writer.h"

void machine_write_facts(struct capture_writer *writer);
/* That to the wall clock, which is all that hosts have in common. */
void machine_write_clock_offset(struct capture_writer *writer);
