/* The kernel's functions, from the text of /proc/kallsyms. */
#pragma once

#include "base/buffer.h"
#include "binary/symbol_table.h"

/* The names stay in `text`, which this changes. None are added if the addresses are hidden. */
void kernel_symbols_add(struct symbol_table *table, struct buffer *text);
/* /proc/kallsyms, if the running kernel is still the boot with this id; else -1. */
int kernel_symbols_open(struct bytes boot_id);
