/* The collector's recorder, with a reader on the other end of its stream. */
#pragma once

#include "capture/reader.h"
#include "collector/recorder.h"

struct recording {
	struct capture_writer writer;
	struct recorder recorder;
	struct engine_sink sink;
	struct capture_reader reader;

	/* What has been read so far. The item with id N is at N - 1. */
	struct arena arena;
	VECTOR(struct process) processes;
	VECTOR(struct thread) threads;
	VECTOR(struct code_object) objects;
	VECTOR(struct frame) frames;
	VECTOR(struct stack) stacks;

	/* Of the last snapshot. */
	struct event event;
	VECTOR(struct frame) path; /* innermost first, and without the mark of a truncation */
	const char *truncation;	   /* "" if the stack is whole */
};

void recording_init(struct recording *recording);
void recording_deinit(struct recording *recording);

void recording_task(struct recording *recording, struct task_news news);
/* Maps all of the file at `path`, from its first byte. */
void recording_map(struct recording *recording, uint32_t pid, uint64_t start, const char *path);
void recording_snapshot(struct recording *recording, const struct snapshot *snapshot);

const struct code_object *recording_object(const struct recording *recording, struct frame frame);
