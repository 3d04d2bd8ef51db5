/* What the fuzz targets share. Each runs in a folder of its own, which it may write to. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "query/profile.h"
#include "runtimes/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define promise(condition) ((condition) ? (void)0 : broken_promise(#condition))
_Noreturn void broken_promise(const char *condition);

/* What the target needs beside its input; campaigns.py leaves it in the folder `given`. */
#define GIVEN(name) "given/" name

int memory_file(struct bytes contents);
void write_file(const char *path, struct bytes contents);
/* Takes all output. */
FILE *nowhere(void);
/* Has the sanitizer look at each byte. */
void touch(struct bytes bytes);
void touch_text(const char *text);

/* Every report that suits it and every export, in a format that `choice` picks. */
void report_everything(const struct profile *profile, size_t choice);

/* One that reads all that it is told. `objects` counts the ids that it gives. */
struct runtime_host attentive_host(object_id *objects);
