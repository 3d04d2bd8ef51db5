/* Walks the frames of generated code, up to the native code that called them. */
#pragma once

#include "runtimes/jvm/compilations.h"
#include "runtimes/jvm/interpreter.h"

/* As a code map's walk_managed. */
bool jvm_walk(struct compilations *compilations, struct interpreter *interpreter,
	      struct frame_state *state, bool is_exact, struct walk *walk);
