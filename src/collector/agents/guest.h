/*
 * agents/ is the collector's side of the code that runs inside the target. A guest is one program
 * image whose agent has said hello; this file has its ring, its threads and its names.
 */
#pragma once

#include "base/cursor.h"
#include "collector/device_journal.h"
#include "collector/recorder.h"
#include "model/agent_protocol.h"

/* What all guests share. It borrows the first two. */
struct guest_house {
	struct recorder *recorder;
	const struct plan *plan;
	struct subjects subjects;
	struct device_journal devices;
	struct interner counter_keys;
	uint64_t losses[LOSS_COUNT]; /* of the guests that have left, and the collector's own */
	uint64_t start_time;
	bool is_paused;
};

struct guest_thread {
	uint32_t tid; /* as we know it */
	thread_id id;
	bool is_named; /* by the program, which the kernel does not know */
};

struct guest_name {
	const char *text; /* NULL until it has been told; of a nested task, its own */
	uint32_t outer;	  /* the name of the tasks around it */
	subject_id task;  /* 0 until it is used as one */
};

struct guest {
	struct guest_house *house;
	uint32_t id, pid;
	bool is_nested; /* in a PID namespace */
	int image;	/* reads as empty once the program has ended, or executed another */
	struct agent_memory *memory;
	uint64_t tail, deferred_since;
	VECTOR(struct guest_thread) threads;
	struct map index_by_own_tid; /* + 1 */
	VECTOR(struct guest_name) names;
	struct arena arena;
	uint64_t record[MOST_RECORD_WORDS + 1];
};

struct news {
	enum agent_news kind;
	uint32_t thread; /* an index */
	struct cursor words;
};

void guest_house_deinit(struct guest_house *house);
/* Equal ones get one id. */
subject_id house_subject(struct guest_house *house, struct subject subject);
/* NULL unless it is one that the collector has given out. */
struct mapped_object *house_object(const struct guest_house *house, uint64_t local_id);
/* `stack` has the function that it is about, or is 0. */
void house_note_untraced(struct guest_house *house, stack_id stack, uint32_t flags,
			 const char *reason);

/* Returns the file of its memory, which the caller closes, or -1. */
int guest_init(struct guest *guest, struct guest_house *house, uint32_t pid,
	       const struct agent_message *hello);
void guest_deinit(struct guest *guest);
bool guest_has_left(const struct guest *guest);
/* One of its threads by our number, or else its first. */
uint32_t guest_translate_tid(const struct guest *guest, uint32_t own_tid);

/* Hands on what its ring holds. In the last read, nothing is left for later. */
void guest_read(struct guest *guest, bool is_last, void (*hear)(void *context, struct news *news),
		void *context);
/* An index. */
uint32_t guest_thread_of(struct guest *guest, uint32_t own_tid);
/* NULL once it has been forgotten. */
struct live_thread *guest_live_thread(const struct guest *guest, uint32_t thread);
/* Where no engine tells of them: notes which threads have ended or been renamed. */
void guest_survey_threads(struct guest *guest, bool have_ended, uint64_t now);

/* NULL if it has not been told. */
const char *guest_name(const struct guest *guest, uint32_t id);
/* 0 if it has not been told. */
subject_id guest_task(struct guest *guest, uint32_t name);

static inline bool take_news_struct(struct cursor *words, void *out, size_t size)
{
	struct bytes fields = take_bytes(words, size);
	return fields.data && memcpy(out, fields.data, size);
}

/* The rest of a record. */
static inline const char *take_news_text(struct cursor *words)
{
	return cursor_left(words) ? (const char *)words->bytes.data + words->offset : "";
}
