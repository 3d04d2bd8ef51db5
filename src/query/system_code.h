/* Tells the user's own code from that of the system and of the language. */
#pragma once

#include "model/records.h"

/* `source_path` may be NULL. */
bool is_system_code(enum object_kind kind, const char *module_path, const char *source_path);
/* Whether the file is in a folder that the distribution's packages fill. */
bool is_system_path(const char *path);
/* Whether the module is the native part of a managed runtime, wherever that is installed. */
bool is_runtime_module(const char *path);
/* Whether it comes with .NET, though a self-contained program has that in its own folder. */
bool is_of_dotnet(enum object_kind kind, const char *path);
