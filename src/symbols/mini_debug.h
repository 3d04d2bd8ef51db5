/* .gnu_debugdata: an xz-compressed ELF file that holds the symbols which stripping took out. */
#pragma once

#include "binary/elf_file.h"

/* A descriptor of that file, or -1. */
int mini_debug_open(const struct elf_file *binary);
