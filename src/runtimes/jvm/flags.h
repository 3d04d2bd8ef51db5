/* The JVM's -XX options that are true or false. */
#pragma once

#include "runtimes/jvm/vm.h"

/* clang-format off */
#define JVM_FLAGS(X) \
	X(DebugNonSafepoints) X(UseCompressedOops) X(UseCompressedClassPointers) \
	X(UseCompactObjectHeaders) X(UseZGC) X(ZGenerational) X(UseJVMCICompiler)
/* clang-format on */

struct flag {
	uint64_t address; /* 0 if this JVM does not have it */
	bool is_on, is_default;
};

struct flags {
#define X(name) struct flag name;
	JVM_FLAGS(X)
#undef X
};

void flags_read(struct flags *flags, struct vm *vm);
