/* Kernels and transfers of GPUs and FPGAs, on one timeline with the host's threads. */
#pragma once

#include "analyses/study.h"

extern const struct analysis offload_analysis;

/* These look at the whole run. */
void find_idle_device(const struct study *study);
void find_tiny_launches(const struct study *study);
void find_needless_waits(const struct study *study);
