#pragma once

#include "base/buffer.h"

/* To an agent's question. */
struct answer {
	uint64_t values[4];
	struct buffer rest;
	int file; /* it is closed once it has been sent; -1 if there is none */
};
