/* Lets the reader of .NET, which is that of Linux, work on a process here. */
#pragma once

#include "windows/process.h"

void managed_hear_of_module(struct live_process *process, const struct module *module);
void managed_update(struct live_process *process);
/* For an address in no module. Its object is 0 unless that is in a runtime's code. */
struct code_site managed_locate(struct live_process *process, uint64_t address, bool is_exact);
void managed_finish(struct live_process *process);
