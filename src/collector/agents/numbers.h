/* The values that a program gives to counters and metadata. */
#pragma once

#include "model/agent_protocol.h"

static inline double number_as_real(enum number_type type, uint64_t bits)
{
	union {
		uint64_t bits;
		double real;
		float single;
	} number = {bits};
	switch (type) {
	case NUMBER_S64:
	case NUMBER_STEP:
		return (double)(int64_t)bits;
	case NUMBER_S32:
		return (int32_t)bits;
	case NUMBER_S16:
		return (int16_t)bits;
	case NUMBER_FLOAT:
		return number.single;
	case NUMBER_DOUBLE:
		return number.real;
	default:
		return (double)bits;
	}
}
