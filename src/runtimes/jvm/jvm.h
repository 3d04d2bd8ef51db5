/* HotSpot, the virtual machine of OpenJDK, read by the tables that it keeps for debuggers. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime_ops jvm_ops;
