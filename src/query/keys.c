#include "query/keys.h"

#include "base/text.h"
#include "query/timeline.h"

static const char *const state_names[] = {"running", "preempted", "waiting", "idle", "on_device"};

const char *event_state_name(enum event_state state)
{
	return state_names[state];
}

const char *role_name(enum thread_role role)
{
	static const char *const names[] = {"application", "gc", "compiler", "runtime"};
	return names[role];
}

/* The value of a kind is its number plus 1. */
static const char *kind_name(const struct profile *profile, uint64_t value)
{
	return value ? sync_kind_name(value - 1) : profile->subjects.items[0].name;
}

static const char *waker_name(const struct profile *profile, uint64_t value)
{
	return value ? profile->threads.items[value].name : profile->subjects.items[0].name;
}

struct context context_of_segment(const struct profile *profile, thread_id thread,
				  const struct segment *segment)
{
	enum event_state state = segment->flags & SEGMENT_IS_IDLE	 ? EVENT_STATE_IDLE
				 : segment->activity == ACTIVITY_WAITING ? EVENT_STATE_WAITING
				 : segment->activity == ACTIVITY_RUNNING ? EVENT_STATE_RUNNING
									 : EVENT_STATE_PREEMPTED;
	return (struct context){profile->threads.items[thread].part,
				thread,
				segment->cpu,
				segment->subject,
				state,
				segment->flags & SEGMENT_PEER_INFERRED ? 0 : segment->peer,
				role_at(profile, thread, segment->start, segment->stack)};
}

static uint64_t value_of_place(const struct profile *profile, enum query_key key,
			       struct place place)
{
	if (key == KEY_function)
		return place.function;
	if (key == KEY_tier)
		return place.tier;
	if (key == KEY_module)
		return profile->functions.items[place.function].module;
	return key == KEY_source_file ? place.file : pack_pair(place.file, place.line);
}

static const char *kind_of_subjects(enum query_key key)
{
	return key_is_address(key) ? SUBJECT_DATA : key_name(key);
}

static uint64_t value_of_subject(const struct profile *profile, enum query_key key, subject_id id)
{
	const struct subject *subject = &profile->subjects.items[id];
	if (!text_equal(subject->kind, kind_of_subjects(key)))
		return 0;
	if (key_is_address(key))
		return subject->identity -
		       (key == KEY_cache_line ? subject->identity % CACHE_LINE_SIZE : 0);
	return key == KEY_data_object ? subject->id : id;
}

uint64_t key_value(const struct profile *profile, enum query_key key, uint32_t place,
		   const struct context *context)
{
	if (key_is_of_code(key))
		return value_of_place(profile, key, profile->places.items[place]);
	switch (key) {
	case KEY_thread:
		return context->thread;
	case KEY_process:
		return profile->threads.items[context->thread].process;
	case KEY_cpu:
		return context->cpu;
	case KEY_host:
		return profile->parts.items[context->part].first_on_host;
	case KEY_rank:
		return profile->parts.items[context->part].part->facts[FACT_rank].number;
	case KEY_device:
		return profile->devices.queues.items[context->queue].device;
	case KEY_queue:
		return context->queue;
	case KEY_role:
		return context->role;
	case KEY_state:
		return context->state;
	case KEY_waker:
		return context->waker;
	case KEY_task:
	case KEY_frame:
		return profile->tasks.nests.items[key == KEY_task ? context->task : context->frame]
			.name;
	case KEY_sync_kind:
		return key_value(profile, KEY_sync_object, place, context)
			       ? profile->subjects.items[context->subject].sync_kind + 1
			       : 0;
	default:
		return value_of_subject(profile, key, context->subject);
	}
}

static void add_column(struct table *table, enum query_key key, enum column_type type,
		       bool is_detail)
{
	table_add_column(table, (struct column){key_name(key), key_title(key), type,
						.is_detail = is_detail});
}

static bool groups_by_source(const struct query *query)
{
	return query_groups_by(query, KEY_source_file) || query_groups_by(query, KEY_source_line);
}

enum column_type key_column_type(enum query_key key)
{
	return key == KEY_source_line || key == KEY_cpu || key == KEY_rank ? COLUMN_NUMBER
	       : key_is_address(key)					   ? COLUMN_ADDRESS
	       : key == KEY_file || key == KEY_source_file		   ? COLUMN_PATH
	       : key == KEY_function					   ? COLUMN_FUNCTION
									   : COLUMN_TEXT;
}

void key_add_columns(const struct query *query, enum query_key key, struct table *table)
{
	if (key == KEY_source_line && !query_groups_by(query, KEY_source_file))
		add_column(table, KEY_source_file, COLUMN_PATH, false);
	add_column(table, key, key_column_type(key), false);
	if (key == KEY_function && !query_groups_by(query, KEY_module))
		add_column(table, KEY_module, COLUMN_TEXT, true);
	if (key == KEY_function && !groups_by_source(query))
		add_column(table, KEY_source_file, COLUMN_PATH, true);
	if (key == KEY_thread)
		table_add_column(table, (struct column){"tid", "TID", COLUMN_NUMBER});
	if (key == KEY_waker)
		table_add_column(table, (struct column){"waker_tid", "TID", COLUMN_NUMBER});
	if (key == KEY_sync_object && !query_groups_by(query, KEY_sync_kind))
		add_column(table, KEY_sync_kind, COLUMN_TEXT, true);
	if (key == KEY_process)
		table_add_column(table, (struct column){"pid", "PID", COLUMN_NUMBER});
}

static void add_function_cells(const struct profile *profile, const struct query *query,
			       const struct profile_function *function, struct table *table)
{
	table_add_text(table, function->name);
	if (!query_groups_by(query, KEY_module))
		table_add_text(table, profile->modules.items[function->module].name);
	if (!groups_by_source(query))
		table_add_text(table,
			       function->file ? profile->files.items[function->file].path : "");
}

void key_add_cells(const struct profile *profile, const struct query *query, enum query_key key,
		   uint64_t value, struct table *table)
{
	switch (key) {
	case KEY_function:
		add_function_cells(profile, query, &profile->functions.items[value], table);
		break;
	case KEY_module:
		table_add_text(table, value ? profile->modules.items[value].name : UNKNOWN_NAME);
		break;
	case KEY_source_file:
		table_add_text(table, profile->files.items[value].path);
		break;
	case KEY_source_line:
		if (!query_groups_by(query, KEY_source_file))
			table_add_text(table, profile->files.items[value >> 32].path);
		table_add_number(table, (uint32_t)value);
		break;
	case KEY_thread:
		table_add_text(table, profile->threads.items[value].name);
		table_add_number(table, profile->threads.items[value].tid);
		break;
	case KEY_process:
		table_add_text(table, profile->processes.items[value].name);
		table_add_number(table, profile->processes.items[value].pid);
		break;
	case KEY_host:
		table_add_text(table, profile->parts.items[value].host);
		break;
	case KEY_cpu:
	case KEY_rank:
	case KEY_data_address:
	case KEY_cache_line:
		table_add_number(table, value);
		break;
	case KEY_tier:
		table_add_text(table, profile_tier(profile, value));
		break;
	case KEY_device:
		table_add_text(table, profile->devices.devices.items[value].name);
		break;
	case KEY_queue:
		table_add_text(table, profile->devices.queues.items[value].name);
		break;
	case KEY_role:
		table_add_text(table, role_name(value));
		break;
	case KEY_state:
		table_add_text(table, state_names[value]);
		break;
	case KEY_waker:
		table_add_text(table, waker_name(profile, value));
		table_add_number(table, profile->threads.items[value].tid);
		break;
	case KEY_sync_kind:
		table_add_text(table, kind_name(profile, value));
		break;
	default:
		table_add_text(table, profile->subjects.items[value].name);
		if (key == KEY_sync_object && !query_groups_by(query, KEY_sync_kind))
			table_add_text(
				table,
				kind_name(profile,
					  value ? profile->subjects.items[value].sync_kind + 1
						: 0));
	}
}

static bool is_number(const char *text, uint64_t number)
{
	char *end;
	return strtoull(text, &end, 10) == number && end > text && !*end;
}

/* The whole path, or its last components. */
static bool is_path(struct bytes typed, const char *path)
{
	size_t length = strlen(path);
	if (typed.size > length)
		return false;
	const char *tail = path + length - typed.size;
	return bytes_equal(typed, bytes_of_text(tail)) && (tail == path || tail[-1] == '/');
}

static bool is_line(const struct profile *profile, const char *typed, uint64_t value)
{
	const char *colon = strrchr(typed, ':');
	return is_number(colon ? colon + 1 : typed, (uint32_t)value) &&
	       (!colon ||
		is_path(bytes_of(typed, colon - typed), profile->files.items[value >> 32].path));
}

static bool has_value(const struct profile *profile, const struct filter *filter, uint64_t value)
{
	const char *typed = filter->value;
	switch (filter->key) {
	case KEY_function:
		return text_equal(typed, profile->functions.items[value].name) ||
		       text_equal(typed, profile->functions.items[value].symbol ?: "");
	case KEY_module:
		return is_path(bytes_of_text(typed),
			       value ? profile->modules.items[value].path : UNKNOWN_NAME);
	case KEY_source_file:
		return is_path(bytes_of_text(typed), profile->files.items[value].path);
	case KEY_source_line:
		return is_line(profile, typed, value);
	case KEY_thread:
		return text_equal(typed, profile->threads.items[value].name) ||
		       is_number(typed, profile->threads.items[value].tid);
	case KEY_process:
		return text_equal(typed, profile->processes.items[value].name) ||
		       is_number(typed, profile->processes.items[value].pid);
	case KEY_host:
		return text_equal(typed, profile->parts.items[value].host);
	case KEY_cpu:
	case KEY_rank:
		return is_number(typed, value);
	case KEY_data_address:
	case KEY_cache_line:
		return strtoull(typed, NULL, 16) == value;
	case KEY_file:
		return is_path(bytes_of_text(typed), profile->subjects.items[value].name);
	case KEY_tier:
		return strcasecmp(typed, profile_tier(profile, value)) == 0;
	case KEY_device:
		return text_equal(typed, profile->devices.devices.items[value].name);
	case KEY_queue:
		return text_equal(typed, profile->devices.queues.items[value].name);
	case KEY_role:
		return text_equal(typed, role_name(value));
	case KEY_state:
		return text_equal(typed, state_names[value]);
	case KEY_waker:
		return text_equal(typed, waker_name(profile, value)) ||
		       is_number(typed, profile->threads.items[value].tid);
	case KEY_sync_kind:
		return key_is_typed_as(kind_name(profile, value), typed);
	default:
		return text_equal(typed, profile->subjects.items[value].name);
	}
}

/* What happens in a task also happens in those around it. */
static bool is_in_nest(const struct profile *profile, const struct filter *filter, uint32_t nest)
{
	const struct nest *nests = profile->tasks.nests.items;
	while (!has_value(profile, filter, nests[nest].name))
		if (!(nest = nests[nest].outer))
			return false;
	return true;
}

#define KEYS_OF_CODE ((2U << KEY_tier) - 1)

/* `keys` has a bit for each key whose filters count. */
static bool filters_admit(const struct profile *profile, const struct query *query, uint32_t keys,
			  uint32_t place, const struct context *context)
{
	uint32_t keys_demanded = 0, keys_met = 0;
	vector_each(filter, &query->filters) {
		if (!(keys >> filter->key & 1))
			continue;
		bool is_equal =
			filter->key == KEY_task ? is_in_nest(profile, filter, context->task)
			: filter->key == KEY_frame
				? is_in_nest(profile, filter, context->frame)
				: has_value(profile, filter,
					    key_value(profile, filter->key, place, context));
		if (filter->is_negated && is_equal)
			return false;
		keys_demanded |= (uint32_t)!filter->is_negated << filter->key;
		keys_met |= (uint32_t)is_equal << filter->key;
	}
	return keys_met == keys_demanded;
}

bool filters_admit_place(const struct profile *profile, const struct query *query, uint32_t place)
{
	return filters_admit(profile, query, KEYS_OF_CODE, place, &(struct context){0});
}

bool filters_admit_context(const struct profile *profile, const struct query *query,
			   const struct context *context)
{
	return filters_admit(profile, query, ~KEYS_OF_CODE, 0, context);
}

#define KEYS_OF_PROCESS (1U << KEY_process | 1U << KEY_host | 1U << KEY_rank)

bool filters_admit_process(const struct profile *profile, const struct query *query,
			   thread_id thread)
{
	return filters_admit(profile, query, KEYS_OF_PROCESS, 0,
			     &(struct context){profile->threads.items[thread].part, thread});
}

bool filters_admit_queue(const struct profile *profile, const struct query *query, thread_id thread,
			 uint32_t queue)
{
	return filters_admit(
		profile, query, KEYS_OF_PROCESS | 1U << KEY_device | 1U << KEY_queue, 0,
		&(struct context){profile->threads.items[thread].part, thread, .queue = queue});
}

bool filters_admit_thread(const struct profile *profile, const struct query *query,
			  thread_id thread)
{
	return filters_admit(profile, query, KEYS_OF_PROCESS | 1U << KEY_thread, 0,
			     &(struct context){profile->threads.items[thread].part, thread});
}

bool pins_admit_place(const struct profile *profile, const struct query *query, uint32_t place)
{
	vector_each(pin, &query->pins)
		if (key_is_of_code(pin->key) &&
		    value_of_place(profile, pin->key, profile->places.items[place]) != pin->value)
			return false;
	return true;
}

bool pins_admit_context(const struct profile *profile, const struct query *query,
			const struct context *context)
{
	vector_each(pin, &query->pins)
		if (!key_is_of_code(pin->key) &&
		    key_value(profile, pin->key, 0, context) != pin->value)
			return false;
	return true;
}

static struct error *check_key(const struct profile *profile, enum query_key key)
{
	if (key_needs_waits(key))
		return profile_require_waits(profile);
	if (!profile->is_sampled && (key == KEY_frame || key == KEY_cpu))
		return error_remedy(
			error_new("this result has sums, which know no '%s'", key_name(key)),
			"collect hotspots or threading for that");
	if (key == KEY_cpu && profile_sum(profile, FACT_cpus_unknown))
		return error_remedy(
			error_new("the recording does not tell the CPUs of its samples"),
			"record with: perf record --sample-cpu");
	if (key == KEY_device || key == KEY_queue ? profile->devices.operations.count
						  : !key_is_of_subject(key))
		return NULL;
	vector_each(subject, &profile->subjects)
		if (key_is_of_subject(key) && text_equal(subject->kind, kind_of_subjects(key)))
			return NULL;
	return error_remedy(error_new("this result has no values for the key '%s'", key_name(key)),
			    "its analysis does not record them; try function, module, source_line, "
			    "thread or process");
}

bool key_is_telling(const struct profile *profile, enum query_key key)
{
	if (key == KEY_host || key == KEY_rank)
		return profile->parts.count > 1;
	if (key == KEY_tier || key == KEY_role)
		return profile->place_of_managed_code;
	struct error *lack = check_key(profile, key);
	bool has_values = !lack;
	error_free(lack);
	return has_values;
}

struct error *keys_check(const struct profile *profile, const struct query *query)
{
	if (query->begin || query->end)
		TRY(profile_require_times(profile));
	vector_each(key, &query->group_by)
		TRY(check_key(profile, *key));
	vector_each(filter, &query->filters)
		TRY(check_key(profile, filter->key));
	if (query_has_slowest(query) && !query_asks_for(query, KEY_task) &&
	    !query_asks_for(query, KEY_frame))
		return error_remedy(
			error_usage("--slowest needs a task or frame"),
			"add --filter task=NAME; 'attune report tasks' lists the names");
	if (query_has_slowest(query) && !profile->is_sampled)
		return error_remedy(
			error_new("this result has sums, which know no single instances"),
			"collect hotspots or threading for --slowest");
	return NULL;
}
