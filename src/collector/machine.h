/* Tells the host what machine the collection runs on. */
#pragma once

#include "capture/writer.h"

void machine_write_facts(struct capture_writer *writer);
