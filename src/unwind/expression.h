/* DWARF expressions, as far as call frame information may use them (DWARF 5, 2.5). */
#pragma once

#include "unwind/frame_state.h"

/* `pushed`, unless NULL, starts on the stack. Always ends, whatever the expression. */
struct value expression_evaluate(struct bytes expression, const struct frame_state *state,
				 const uint64_t *pushed);
