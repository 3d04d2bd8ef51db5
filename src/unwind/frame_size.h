/* How far the frame pointer of x86-64 code lies above its stack pointer, read off the prologue. */
#pragma once

#include "unwind/table.h"

/* At a call. Returns false where the size may vary, as after alloca. */
bool frame_size_at(const struct unwind_table *table, struct image_addr address,
		   const struct unwind_rule *rule, struct frame_size *size);
