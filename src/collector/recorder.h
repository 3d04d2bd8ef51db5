/* The sink of an engine: turns each snapshot into an event with a whole stack. */
#pragma once

#include "collector/tasks.h"

struct recorder {
	struct capture_writer *writer;
	struct objects objects;
	struct tasks tasks;
	struct stacks stacks;
	VECTOR(struct frame) frames;
	uint64_t guessed_samples;
	subject_id markers;
};

void recorder_init(struct recorder *recorder, struct capture_writer *writer);
void recorder_deinit(struct recorder *recorder);
struct engine_sink recorder_sink(struct recorder *recorder);
void recorder_add_marker(struct recorder *recorder, const char *name, uint64_t time);
