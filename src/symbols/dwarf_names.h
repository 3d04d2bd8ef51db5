/* The names of the functions and files that DWARF describes, each worked out once. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/map.h"
#include "model/names.h"

/* Zeroed, it is ready. What it returns lives as long as it does. */
struct dwarf_names {
	struct arena arena;
	struct map function_by_entry, path_by_name;
};

void dwarf_names_deinit(struct dwarf_names *names);

/* For a subprogram or an inlined subroutine. Its name is NULL if DWARF gives none. */
const struct function_description *dwarf_names_function(struct dwarf_names *names,
							Dwarf_Die *entry);
/* The path of `name`, which is from the file table of `unit`. */
const char *dwarf_names_path(struct dwarf_names *names, Dwarf_Die *unit, const char *name);
/* The path that an attribute such as DW_AT_call_file stands for. `attribute` may be NULL. */
const char *dwarf_names_file(struct dwarf_names *names, Dwarf_Attribute *attribute);
/* 0 if `attribute` is NULL. */
uint32_t dwarf_number(Dwarf_Attribute *attribute);
