/* What a guest has mapped, as of now. */
#pragma once

#include "collector/agents/guest.h"

struct guest_mapping {
	uint64_t start, end, file_offset;
	struct mapped_object *object; /* NULL unless it is executable */
	bool is_stack;
};

typedef VECTOR(struct guest_mapping) guest_mapping_list;

/* In order of address. Empty if they cannot be read. */
void guest_list_mappings(const struct guest *guest, uint32_t tid, guest_mapping_list *mappings);
