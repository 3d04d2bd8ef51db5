/* The file that is the runtime. Windows has its own way to these. */
#pragma once

#include "runtimes/runtime.h"

bool dotnet_recognises(const char *path, int fd);
/* The major one; NULL if it is not known. */
const char *dotnet_version(const struct runtime *runtime, struct arena *arena);
