#include "capture/record.h"

#include "base/cursor.h"

enum field_type {
	FIELD_END,
	FIELD_U32,
	FIELD_U64,
	FIELD_TEXT,
	FIELD_BYTES,
};

struct field {
	uint8_t type;
	uint8_t offset;
};

/* clang-format off */
#define F(member) { \
	_Generic(((struct record *)0)->member, uint32_t: FIELD_U32, uint64_t: FIELD_U64, \
		 const char *: FIELD_TEXT, struct bytes: FIELD_BYTES), \
	offsetof(struct record, member) }
/* clang-format on */

static const struct field no_fields[] = {{FIELD_END}};

/* New fields go at the end: a reader skips fields it does not know, and takes absent ones as 0. */
static const struct field *const layouts[RECORD_TYPE_END] = {
#define FIELDS(...)                  \
	(const struct field[])       \
	{                            \
		__VA_ARGS__,         \
		{                    \
			FIELD_END, 0 \
		}                    \
	}
	[RECORD_FACT] = FIELDS(F(fact.key), F(fact.text), F(fact.number)),
	[RECORD_PROCESS] =
		FIELDS(F(process.id), F(process.pid), F(process.parent_pid), F(process.name),
		       F(process.start_time), F(process.runtime), F(process.runtime_problem)),
	[RECORD_THREAD] =
		FIELDS(F(thread.id), F(thread.process), F(thread.tid), F(thread.name),
		       F(thread.start_time), F(thread.end_time), F(thread.creator), F(thread.role)),
	[RECORD_OBJECT] = FIELDS(
		F(object.object.id), F(object.object.kind), F(object.object.path),
		F(object.object.function), F(object.object.problem), F(object.object.build_id),
		F(object.object.stamp.size), F(object.object.stamp.modified), F(object.has_file),
		F(object.object.owner), F(object.object.root), F(object.object.tier),
		F(object.object.flags), F(object.object.symbol), F(object.object.source_file),
		F(object.object.line), F(object.object.assembly), F(object.object.token),
		F(object.object.start.v), F(object.object.il_map)),
	[RECORD_FRAME] = FIELDS(F(frame.frame.object), F(frame.frame.address.v), F(frame.lines)),
	[RECORD_CODE] = FIELDS(F(code.object), F(code.start.v), F(code.code), F(code.lines),
			       F(code.targets), F(code.isa)),
	[RECORD_RETIREMENT] = FIELDS(F(retired)),
	[RECORD_STACK] = FIELDS(F(stack.callers), F(stack.frame)),
	[RECORD_SERIES] =
		FIELDS(F(series.id), F(series.shape), F(series.key), F(series.title),
		       F(series.unit), F(series.flags), F(series.problem), F(series.time_enabled),
		       F(series.time_counted), F(series.throttles)),
	[RECORD_SUBJECT] =
		FIELDS(F(subject.id), F(subject.kind), F(subject.name), F(subject.sync_kind),
		       F(subject.variable), F(subject.identity), F(subject.type)),
	[RECORD_EVENT] = FIELDS(F(event.series), F(event.time), F(event.value), F(event.thread),
				F(event.stack), F(event.cpu), F(event.duration), F(event.subject),
				F(event.flags), F(event.peer), F(event.peer_stack), F(event.delay),
				F(event.lead)),
	[RECORD_FAILURE] = FIELDS(F(failure.kind), F(failure.message), F(failure.remedy)),
	[RECORD_ECHO] = no_fields,
	[RECORD_ABILITY] = FIELDS(F(ability.engine), F(ability.feature), F(ability.refusal),
				  F(ability.remedy), F(ability.event_kind)),
	[REQUEST_START] =
		FIELDS(F(plan.command), F(plan.engine), F(plan.interval), F(plan.duration),
		       F(plan.scope), F(plan.pid), F(plan.process_name), F(plan.cgroup),
		       F(plan.stack_limit), F(plan.starts_paused), F(plan.resume_after),
		       F(plan.records_waits), F(plan.wants_precise_lines), F(plan.events),
		       F(plan.wishes), F(plan.monitoring), F(plan.records_io), F(plan.agent_job),
		       F(plan.traced_modules), F(plan.traced_functions), F(plan.skipped_functions),
		       F(plan.allocation_interval), F(plan.ignores_annotations), F(plan.is_remote),
		       F(plan.is_one_of_many), F(plan.symbol_path)),
	[REQUEST_STOP] = FIELDS(F(ends_program)),
	[REQUEST_SIGNAL] = FIELDS(F(signal)),
	[REQUEST_PAUSE] = FIELDS(F(is_for_good)),
	[REQUEST_RESUME] = no_fields,
	[REQUEST_MARK] = FIELDS(F(mark)),
	[REQUEST_ECHO] = no_fields,
	[REQUEST_PROBE] = no_fields,
};

bool record_type_is_known(uint64_t type)
{
	return type < RECORD_TYPE_END && layouts[type];
}

void record_encode(const struct record *record, struct buffer *out)
{
	for (const struct field *field = layouts[record->type]; field->type; field++) {
		const void *member = (const char *)record + field->offset;
		if (field->type == FIELD_U32)
			put_uleb(out, *(const uint32_t *)member);
		else if (field->type == FIELD_U64)
			put_uleb(out, *(const uint64_t *)member);
		else if (field->type == FIELD_TEXT)
			put_cstr(out, *(const char *const *)member);
		else
			put_counted(out, *(const struct bytes *)member);
	}
}

bool record_decode(enum record_type type, struct bytes fields, struct record *record)
{
	memset(record, 0, sizeof(*record));
	record->type = type;
	struct cursor cursor = cursor_over(fields);
	for (const struct field *field = layouts[type]; field->type && cursor_left(&cursor);
	     field++) {
		void *member = (char *)record + field->offset;
		if (field->type == FIELD_U32) {
			uint64_t value = take_uleb(&cursor);
			cursor.failed |= value > UINT32_MAX;
			*(uint32_t *)member = value;
		} else if (field->type == FIELD_U64) {
			*(uint64_t *)member = take_uleb(&cursor);
		} else if (field->type == FIELD_TEXT) {
			const char *text = take_cstr(&cursor);
			*(const char **)member = *text ? text : NULL;
		} else {
			*(struct bytes *)member = take_counted(&cursor);
		}
	}
	return !cursor.failed;
}
