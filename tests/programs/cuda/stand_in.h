#pragma once

void stand_in_start(void);
/* One call gives several kernels, as that of a graph does. */
void stand_in_launch(const char *name, unsigned microseconds, unsigned times);
void stand_in_copy_back(unsigned bytes, unsigned microseconds);
void stand_in_synchronize(unsigned records_to_drop);
