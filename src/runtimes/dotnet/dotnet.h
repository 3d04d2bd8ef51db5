/*
 * CoreCLR. Its JIT code is unwound at once, by the tables in its memory. What that code is, it
 * tells in events, which come a tenth of a second later. Precompiled code needs nothing of it.
 */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime_ops dotnet_ops;
