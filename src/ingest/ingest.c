#include "ingest/ingest.h"

#include "base/text.h"
#include "capture/reader.h"
#include "store/write.h"

/* Twice what a collector remembers. */
enum {
	MOST_LIVE_STACKS = 1 << 21
};

struct error *ingest_init(struct ingest *ingest, struct store *store,
			  const struct symbol_search *search, bool has_target)
{
	*ingest = (struct ingest){.store = store,
				  .worklist.most_stacks = has_target ? MOST_LIVE_STACKS : 0};
	return namer_start(search, has_target, &ingest->namer);
}

void ingest_deinit(struct ingest *ingest)
{
	namer_destroy(ingest->namer);
	ingest->namer = NULL;
	worklist_deinit(&ingest->worklist);
	generated_objects_deinit(&ingest->generated);
	latecomers_deinit(&ingest->latecomers);
}

static bool is_known(uint32_t id, uint32_t count)
{
	return id > 0 && id <= count;
}

static bool take_next_id(uint32_t id, uint32_t *count)
{
	return id == *count + 1 && ++*count;
}

static bool accept_fact(struct ingest *ingest, const struct fact *fact)
{
	if (!fact->key)
		return false;
	enum fact_key key = fact_key_named(fact->key);
	if (key < FACT_COUNT) {
		/* Counts come again and again, and mostly as they were. */
		if (ingest->has_number[key] && !fact->text && ingest->numbers[key] == fact->number)
			return true;
		ingest->has_number[key] = !fact->text;
		ingest->numbers[key] = fact->number;
	}
	store_put_fact(ingest->store, fact);
	return true;
}

static bool accept_process(struct ingest *ingest, const struct process *process)
{
	if (!is_known(process->id, ingest->processes) &&
	    !take_next_id(process->id, &ingest->processes))
		return false;
	store_put_process(ingest->store, process);
	return true;
}

static bool accept_thread(struct ingest *ingest, const struct thread *thread)
{
	if (!is_known(thread->process, ingest->processes) || thread->creator > ingest->threads ||
	    thread->role >= THREAD_ROLE_END ||
	    (!is_known(thread->id, ingest->threads) && !take_next_id(thread->id, &ingest->threads)))
		return false;
	store_put_thread(ingest->store, thread);
	return true;
}

static bool accept_description(struct ingest *ingest, struct latecomer *latecomer,
			       const struct code_object *object)
{
	if (latecomer->is_described || object->source_file ||
	    (object->kind != OBJECT_JIT_OF_IL && object->kind != OBJECT_STUB))
		return false;
	store_put_object(ingest->store, object);
	latecomer_describe(latecomer, ingest->namer, object);
	return true;
}

static bool accept_object(struct ingest *ingest, const struct code_object *object, int *fd)
{
	struct latecomer *latecomer = latecomers_find(&ingest->latecomers, object->id);
	if (!code_object_is_sound(object) || object->assembly > ingest->objects)
		return false;
	if (latecomer)
		return accept_description(ingest, latecomer, object);
	if (!take_next_id(object->id, &ingest->objects))
		return false;
	store_put_object(ingest->store, object);
	if (object_is_generated(object->kind)) {
		generated_add_object(&ingest->generated, ingest->store, object);
		namer_add_source(ingest->namer, object);
	} else if (object->kind == OBJECT_JIT_OF_IL) {
		latecomers_add(&ingest->latecomers, object->id);
	} else {
		namer_add_object(ingest->namer, object, take_descriptor(fd),
				 (struct saved_code){0});
	}
	return true;
}

static bool accept_frame(struct ingest *ingest, const struct frame_record *record)
{
	const struct frame *frame = &record->frame;
	bool is_named = generated_has(&ingest->generated, frame->object);
	struct latecomer *latecomer = latecomers_find(&ingest->latecomers, frame->object);
	if (is_named ? !generated_add_frame(&ingest->generated, ingest->store, ingest->frames + 1,
					    record)
		     : !latecomer && !namer_has_object(ingest->namer, frame->object))
		return false;
	store_put_frame(ingest->store, ++ingest->frames, frame);
	if (latecomer)
		latecomer_add_frame(latecomer, ingest->namer, ingest->frames, *frame);
	else if (!is_named)
		worklist_add_frame(&ingest->worklist, ingest->frames, *frame);
	return true;
}

static bool accept_code(struct ingest *ingest, const struct code_record *code)
{
	AUTO(arena) struct arena scratch = {0};
	struct code_range range;
	const struct latecomer *latecomer = latecomers_find(&ingest->latecomers, code->object);
	if (!generated_read_code(&ingest->generated, code, &scratch, &range) ||
	    !(latecomer ? latecomer->is_method : generated_has(&ingest->generated, code->object)))
		return false;
	if (latecomer)
		namer_add_code(ingest->namer, code->object, &range);
	else
		store_put_code(ingest->store, code->object, &range, 1);
	return true;
}

static bool accept_retirement(struct ingest *ingest, object_id object)
{
	if (!is_known(object, ingest->objects))
		return false;
	if (generated_has(&ingest->generated, object)) {
		generated_remove_object(&ingest->generated, object);
	} else if (latecomers_find(&ingest->latecomers, object)) {
		latecomers_remove(&ingest->latecomers, object);
		namer_remove_object(ingest->namer, object);
	} else {
		worklist_submit(&ingest->worklist, ingest->namer);
		namer_retire(ingest->namer, object);
	}
	return true;
}

static bool accept_stack(struct ingest *ingest, const struct stack *stack)
{
	if (stack->callers > ingest->stacks || !is_known(stack->frame, ingest->frames))
		return false;
	ingest->stacks++;
	store_put_stack(ingest->store, stack);
	worklist_add_stack(&ingest->worklist, *stack);
	return true;
}

static bool accept_series(struct ingest *ingest, const struct series *series)
{
	if (!series_is_sound(series) ||
	    (!is_known(series->id, ingest->series) && !take_next_id(series->id, &ingest->series)))
		return false;
	if (text_equal(series->key, METRIC_CPU_TIME))
		ingest->cpu_time = series->id;
	store_put_series(ingest->store, series);
	return true;
}

static bool accept_subject(struct ingest *ingest, const struct subject *subject)
{
	if (!subject_is_sound(subject) || subject->variable > ingest->frames ||
	    !take_next_id(subject->id, &ingest->subjects))
		return false;
	store_put_subject(ingest->store, subject);
	return true;
}

static bool accept_event(struct ingest *ingest, const struct event *event)
{
	if (!is_known(event->series, ingest->series) ||
	    MAX(event->thread, event->peer) > ingest->threads ||
	    MAX(event->stack, event->peer_stack) > ingest->stacks ||
	    event->subject > ingest->subjects)
		return false;
	ingest->samples += event->series == ingest->cpu_time;
	store_put_event(ingest->store, event);
	worklist_add_event(&ingest->worklist, event);
	return true;
}

static bool accept_record(struct ingest *ingest, const struct record *record, int *fd)
{
	switch (record->type) {
	case RECORD_FACT:
		return accept_fact(ingest, &record->fact);
	case RECORD_PROCESS:
		return accept_process(ingest, &record->process);
	case RECORD_THREAD:
		return accept_thread(ingest, &record->thread);
	case RECORD_OBJECT:
		return accept_object(ingest, &record->object.object, fd);
	case RECORD_FRAME:
		return accept_frame(ingest, &record->frame);
	case RECORD_CODE:
		return accept_code(ingest, &record->code);
	case RECORD_RETIREMENT:
		return accept_retirement(ingest, record->retired);
	case RECORD_STACK:
		return accept_stack(ingest, &record->stack);
	case RECORD_SERIES:
		return accept_series(ingest, &record->series);
	case RECORD_SUBJECT:
		return accept_subject(ingest, &record->subject);
	case RECORD_EVENT:
		return accept_event(ingest, &record->event);
	default:
		return false;
	}
}

struct error *ingest_record(struct ingest *ingest, const struct record *record, int fd)
{
	AUTO_CLOSE int file = fd;
	if (record->type == RECORD_FAILURE)
		return error_of_failure(&record->failure);
	return accept_record(ingest, record, &file)
		       ? NULL
		       : capture_error("is damaged: a record makes no sense");
}

void ingest_store_naming(struct store *store, const struct naming *naming)
{
	store_put_symbol_status(store, naming->object, naming->status);
	vector_each(frame, &naming->frames)
		store_put_names(store, naming->object, frame);
	store_put_code(store, naming->object, naming->code.items, naming->code.count);
	vector_each(source, &naming->sources)
		store_put_source(store, source);
}

static void accept_naming(void *store, const struct naming *naming)
{
	ingest_store_naming(store, naming);
}

bool ingest_name_frames(struct ingest *ingest, unsigned patience_ms)
{
	worklist_submit(&ingest->worklist, ingest->namer);
	return namer_wait(ingest->namer, patience_ms);
}

void ingest_store_names(struct ingest *ingest)
{
	namer_collect(ingest->namer, (struct naming_sink){ingest->store, accept_naming});
}

struct error *ingest_commit(struct ingest *ingest, bool is_last)
{
	ingest_store_names(ingest);
	return store_commit(ingest->store, is_last);
}
