/* The frames of the interpreter, also while it builds and removes them. */
#pragma once

#include "runtimes/jvm/climb.h"
#include "runtimes/jvm/methods.h"

/* The code that enters one kind of method. */
struct method_entry {
	uint64_t start, end;
	uint64_t push_at; /* where it pushes the frame pointer; `end` if it needs no frame */
};

struct interpreter {
	struct methods *methods;
	VECTOR(struct method_entry) entries;
	struct buffer code;
};

/* Sets the vm's range of the interpreter. Fails until that has been generated. */
bool interpreter_init(struct interpreter *interpreter, struct vm *vm, struct methods *methods);
void interpreter_deinit(struct interpreter *interpreter);
/* Sets `frame` if there is one, and returns whether it got to the caller. */
bool interpreter_step(struct interpreter *interpreter, struct climb *climb, struct frame *frame);
