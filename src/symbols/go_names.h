/* Locations from Go's own table, which are the same whether or not the file is stripped. */
#pragma once

#include "binary/go_table.h"
#include "symbols/debug_info.h"

/* Adds them outermost first. Returns false if `address` is not Go code. */
bool go_names_locate(const struct go_table *table, struct image_addr address,
		     location_list *locations);
