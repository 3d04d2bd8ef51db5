#include "store/write.h"

#include "store/checksum.h"
#include "store/chunk.h"
#include "store/columns.h"

void store_put_fact(struct store *store, const struct fact *fact)
{
	database_run(store, "REPLACE INTO fact VALUES (?, ?)",
		     SQL_VALUES(sql_text(fact->key),
				fact->text ? sql_text(fact->text) : sql_integer(fact->number)));
}

void store_put_process(struct store *store, const struct process *process)
{
	database_run(store, "REPLACE INTO process VALUES (?, ?, ?, ?, ?, ?, ?)",
		     SQL_VALUES(sql_integer(process->id), sql_integer(process->pid),
				sql_optional(process->parent_pid), sql_text(process->name),
				sql_integer(process->start_time), sql_text(process->runtime),
				sql_text(process->runtime_problem)));
}

void store_put_thread(struct store *store, const struct thread *thread)
{
	database_run(store, "REPLACE INTO thread VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		     SQL_VALUES(sql_integer(thread->id), sql_integer(thread->process),
				sql_integer(thread->tid), sql_text(thread->name),
				sql_integer(thread->start_time), sql_optional(thread->end_time),
				sql_optional(thread->creator), sql_optional(thread->role)));
}

void store_put_object(struct store *store, const struct code_object *object)
{
	database_run(
		store,
		"REPLACE INTO object VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, NULL, ?, ?, ?, ?, ?, ?, ?)",
		SQL_VALUES(sql_integer(object->id), sql_integer(object->kind),
			   sql_text(object->path), sql_text(object->function),
			   sql_text(object->problem), sql_blob(object->build_id),
			   sql_optional(object->stamp.size), sql_optional(object->stamp.modified),
			   sql_integer(object->owner), sql_text(object->tier),
			   sql_optional(object->flags), sql_optional(object->assembly),
			   sql_optional(object->token), sql_optional(object->start.v),
			   sql_blob(object->il_map)));
}

void store_put_frame(struct store *store, frame_id id, const struct frame *frame)
{
	database_run(store, "INSERT INTO frame VALUES (?, ?, ?)",
		     SQL_VALUES(sql_integer(id), sql_integer(frame->object),
				sql_integer(frame->address.v)));
}

void store_put_series(struct store *store, const struct series *series)
{
	database_run(store, "REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		     SQL_VALUES(sql_integer(series->id), sql_integer(series->shape),
				sql_text(series->key), sql_text(series->title),
				sql_text(series->unit), sql_optional(series->flags),
				sql_text(series->problem), sql_optional(series->time_enabled),
				sql_optional(series->time_counted),
				sql_optional(series->throttles)));
}

void store_put_subject(struct store *store, const struct subject *subject)
{
	database_run(store, "INSERT INTO subject VALUES (?, ?, ?, ?, ?, ?, ?)",
		     SQL_VALUES(sql_integer(subject->id), sql_text(subject->kind),
				sql_text(subject->name), sql_optional(subject->sync_kind),
				sql_optional(subject->variable), sql_optional(subject->identity),
				sql_text(subject->type)));
}

void store_put_stack(struct store *store, const struct stack *stack)
{
	vector_push(&store->stacks, *stack);
}

static void flush_stacks(struct store *store)
{
	if (!store->stacks.count)
		return;
	struct chunk_writer writer = {0};
	stack_id first = store->stacks_written + 1;
	frame_id previous = 0;
	vector_each(stack, &store->stacks) {
		put_uleb(&writer.columns[STACK_CALLERS], ++store->stacks_written - stack->callers);
		chunk_put_difference(&writer, STACK_FRAME, stack->frame, previous);
		previous = stack->frame;
	}
	AUTO(buffer) struct buffer chunk = {0};
	chunk_finish(store, &writer, store->stacks.count, &chunk);
	database_run(store, "INSERT INTO stack_chunk VALUES (?, ?)",
		     SQL_VALUES(sql_integer(first), sql_blob(buffer_bytes(&chunk))));
	store->stacks.count = 0;
}

static void flush_events(struct store *store)
{
	if (!store->events.count)
		return;
	struct chunk_writer writer = {0};
	struct event previous = {0};
	uint64_t first_time = UINT64_MAX, last_time = 0;
	vector_each(event, &store->events) {
		chunk_put_difference(&writer, EVENT_TIME, event->time, previous.time);
		put_uleb(&writer.columns[EVENT_SERIES], event->series);
		chunk_put_difference(&writer, EVENT_VALUE, event->value - event->duration,
				     previous.value - previous.duration);
		put_uleb(&writer.columns[EVENT_THREAD], event->thread);
		chunk_put_difference(&writer, EVENT_STACK, event->stack, previous.stack);
		put_uleb(&writer.columns[EVENT_CPU], event->cpu);
		put_uleb(&writer.columns[EVENT_DURATION], event->duration);
		put_uleb(&writer.columns[EVENT_SUBJECT], event->subject);
		put_uleb(&writer.columns[EVENT_FLAGS], event->flags);
		put_uleb(&writer.columns[EVENT_PEER], event->peer);
		put_uleb(&writer.columns[EVENT_PEER_STACK], event->peer_stack);
		put_uleb(&writer.columns[EVENT_DELAY], event->delay);
		put_uleb(&writer.columns[EVENT_LEAD], event->lead);
		first_time = MIN(first_time, event->time);
		last_time = MAX(last_time, event->time + event->duration);
		previous = *event;
	}
	AUTO(buffer) struct buffer chunk = {0};
	chunk_finish(store, &writer, store->events.count, &chunk);
	database_run(store, "INSERT INTO event_chunk VALUES (?, ?, ?, ?)",
		     SQL_VALUES(sql_integer(first_time), sql_integer(last_time),
				sql_integer(store->events.count), sql_blob(buffer_bytes(&chunk))));
	store->events.count = 0;
}

void store_put_event(struct store *store, const struct event *event)
{
	vector_push(&store->events, *event);
	if (store->events.count == EVENTS_PER_CHUNK)
		flush_events(store);
}

void store_drop_events_before(struct store *store, uint64_t instant)
{
	database_run(store, "DELETE FROM event_chunk WHERE last_time < ?",
		     SQL_VALUES(sql_integer(instant)));
}

uint64_t store_size(struct store *store)
{
	return database_number(store, "PRAGMA page_count") *
	       database_number(store, "PRAGMA page_size");
}

struct error *store_commit(struct store *store, bool must_finish)
{
	flush_stacks(store);
	flush_events(store);
	(must_finish ? checksum_write : checksum_remove)(store);
	TRY(database_take_error(store));
	sqlite3_busy_timeout(store->database, must_finish ? LOCK_PATIENCE_MS : 0);
	int code = sqlite3_exec(store->database, "COMMIT", NULL, NULL, NULL);
	if ((code & 0xff) == SQLITE_BUSY && !must_finish)
		return NULL;
	if (code != SQLITE_OK)
		database_fail(store, code);
	sqlite3_busy_timeout(store->database, LOCK_PATIENCE_MS);
	database_run(store, "BEGIN IMMEDIATE", NULL);
	return database_take_error(store);
}
