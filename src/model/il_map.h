/* Which of a .NET method's IL each piece of its machine code came from. */
#pragma once

#include "base/vector.h"

enum {
	IL_EPILOGUE = -3,
	IL_PROLOGUE = -2,
	IL_NONE = -1
};

/* It holds from `offset` in the code until the next. Captures and results store it as it is. */
struct il_run {
	uint32_t offset;
	int32_t il_offset;
};

typedef VECTOR(struct il_run) il_map;
