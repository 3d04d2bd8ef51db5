/* Receives Intel's ITT API: each static copy of that in the program has us fill its table. */
#include "agent/annotations.h"
#include "base/clock.h"
#include "base/map.h"

#include <pthread.h>

struct itt_entry {
	const char *name; /* NULL past the last */
	void **function;
	void *starter, *fallback;
	int group;
};

/* As far as all versions agree. */
struct itt_global {
	uint8_t magic[8];
	unsigned long version[3];
	long flags[3];
	pthread_mutex_t mutex;
	void *library, *on_error, *path;
	struct itt_entry *entries;
};

struct itt_id {
	uint64_t parts[3];
};

struct itt_counter {
	const char *text, *wide_text, *domain, *wide_domain;
	int type;
	long index;
	int spare;
	struct name *name;
	struct itt_counter *next;
};

struct itt_clock {
	struct itt_clock_info {
		uint64_t frequency, base;
	} info;
	void (*describe)(struct itt_clock_info *info, void *context);
	void *context;
	int spare;
	uint64_t time_of_base;
	struct itt_clock *next;
};

enum {
	CASE_BIT = 'a' - 'A',
	SCOPE_OF_HOST = 1,
	ATTRIBUTE_OF_BARRIER = 1,
	MOST_METADATA_NUMBERS = 16,
};

#define UNUSED __attribute__((unused))

static struct itt_clock *clocks;

/* Those that a program made before we were loaded are its own, and have no name yet. */
static struct name *name_kept_in(struct name **kept, const char *text)
{
	if (!*kept)
		*kept = name_of_text(text);
	return *kept;
}

#define NAME_OF(handle) \
	((handle) ? name_kept_in(&(handle)->name, (handle)->text) : name_of_text(NULL))

static uint64_t key_of(const struct name *owner, const struct itt_id *id)
{
	uint64_t key = hash_integer(owner->id);
	for (size_t i = 0; id && i < ARRAY_SIZE(id->parts); i++)
		key = hash_integer(key + id->parts[i]);
	return key | 1;
}

static uint64_t key_in_thread(const struct name *owner)
{
	return key_of(owner, &(struct itt_id){{thread_pointer(), UINT64_MAX, UINT64_MAX}});
}

static bool has_word(const char *text, struct bytes word)
{
	for (; text && *text; text++) {
		size_t same = 0;
		while (same < word.size && text[same] &&
		       (text[same] | CASE_BIT) == (word.data[same] | CASE_BIT))
			same++;
		if (same == word.size)
			return true;
	}
	return false;
}

static void itt_pause(void)
{
	annotate_control(ASK_PAUSE);
}

static void itt_resume(void)
{
	annotate_control(ASK_RESUME);
}

static void itt_pause_scoped(int scope)
{
	if (scope & SCOPE_OF_HOST)
		itt_pause();
}

static void itt_resume_scoped(int scope)
{
	if (scope & SCOPE_OF_HOST)
		itt_resume();
}

static void itt_detach(void)
{
	annotate_control(ASK_DETACH);
}

static void itt_thread_set_name(const char *text)
{
	annotate_thread(name_of_text(text));
}

static struct name *name_of_counted(const char *text, int length)
{
	return text && length > 0 ? name_of_bytes(bytes_of(text, strnlen(text, length)))
				  : name_of_text(text);
}

static int itt_thr_name_set(const char *text, int length)
{
	annotate_thread(name_of_counted(text, length));
	return 0;
}

static struct itt_domain *itt_domain_create(const char *text)
{
	return &name_of_text(text)->domain;
}

static struct itt_string *itt_string_handle_create(const char *text)
{
	return &name_of_text(text)->string;
}

static void read_clock(struct itt_clock *clock)
{
	if (clock->describe)
		clock->describe(&clock->info, clock->context);
	clock->time_of_base = agent_clock();
}

static struct itt_clock *itt_clock_domain_create(void (*describe)(struct itt_clock_info *, void *),
						 void *context)
{
	struct itt_clock *clock = take_memory(sizeof(*clock));
	if (!clock)
		return NULL;
	*clock = (struct itt_clock){.describe = describe, .context = context};
	read_clock(clock);
	SHARED_PUSH(clocks, clock);
	return clock;
}

static void itt_clock_domain_reset(void)
{
	for (struct itt_clock *clock = SHARED_LOAD(clocks); clock; clock = clock->next)
		read_clock(clock);
}

static uint64_t time_of(const struct itt_clock *clock, uint64_t stamp)
{
	if (stamp == UINT64_MAX || !clock || !clock->info.frequency)
		return stamp == UINT64_MAX || clock ? 0 : stamp;
	return clock->time_of_base + (uint64_t)((__int128_t)(int64_t)(stamp - clock->info.base) *
						(int64_t)NS_PER_SECOND / clock->info.frequency);
}

static void itt_task_begin(UNUSED void *domain, UNUSED struct itt_id id,
			   UNUSED struct itt_id parent, struct itt_string *name)
{
	annotate_task_begin(NAME_OF(name), 0);
}

static void itt_task_begin_ex(UNUSED void *domain, struct itt_clock *clock, uint64_t stamp,
			      UNUSED struct itt_id id, UNUSED struct itt_id parent,
			      struct itt_string *name)
{
	annotate_task_begin(NAME_OF(name), time_of(clock, stamp));
}

/* A task that has only a function's address takes its domain's name. */
static void itt_task_begin_fn(struct itt_domain *domain)
{
	annotate_task_begin(NAME_OF(domain), 0);
}

static void itt_task_begin_fn_ex(struct itt_domain *domain, struct itt_clock *clock, uint64_t stamp)
{
	annotate_task_begin(NAME_OF(domain), time_of(clock, stamp));
}

static void itt_task_end(void)
{
	annotate_task_end(0);
}

static void itt_task_end_ex(UNUSED void *domain, struct itt_clock *clock, uint64_t stamp)
{
	annotate_task_end(time_of(clock, stamp));
}

static void itt_task_begin_overlapped_ex(struct itt_domain *domain, struct itt_clock *clock,
					 uint64_t stamp, struct itt_id id,
					 UNUSED struct itt_id parent, struct itt_string *name)
{
	annotate_span_begin(SPAN_OVERLAPPED_TASK, key_of(NAME_OF(domain), &id), NAME_OF(name),
			    time_of(clock, stamp));
}

static void itt_task_begin_overlapped(struct itt_domain *domain, struct itt_id id,
				      struct itt_id parent, struct itt_string *name)
{
	itt_task_begin_overlapped_ex(domain, NULL, 0, id, parent, name);
}

static void itt_task_end_overlapped_ex(struct itt_domain *domain, struct itt_clock *clock,
				       uint64_t stamp, struct itt_id id)
{
	annotate_span_end(key_of(NAME_OF(domain), &id), time_of(clock, stamp));
}

static void itt_task_end_overlapped(struct itt_domain *domain, struct itt_id id)
{
	itt_task_end_overlapped_ex(domain, NULL, 0, id);
}

static void itt_frame_begin_v3(struct itt_domain *domain, const struct itt_id *id)
{
	annotate_span_begin(SPAN_FRAME, ~key_of(NAME_OF(domain), id), NAME_OF(domain), 0);
}

static void itt_frame_end_v3(struct itt_domain *domain, const struct itt_id *id)
{
	annotate_span_end(~key_of(NAME_OF(domain), id), 0);
}

static void itt_frame_begin(struct itt_domain *domain)
{
	itt_frame_begin_v3(domain, NULL);
}

static void itt_frame_end(struct itt_domain *domain)
{
	itt_frame_end_v3(domain, NULL);
}

static void itt_frame_submit_v3(struct itt_domain *domain, UNUSED void *id, uint64_t begin,
				uint64_t end)
{
	uint64_t key = ~key_in_thread(NAME_OF(domain));
	annotate_span_begin(SPAN_FRAME, key, NAME_OF(domain), time_of(NULL, begin));
	annotate_span_end(key, time_of(NULL, end));
}

static int itt_event_create(const char *text, int length)
{
	return (int)name_of_counted(text, length)->id;
}

static int itt_event_start(int event)
{
	struct name *name = name_with_id(event);
	annotate_span_begin(SPAN_EVENT, key_in_thread(name), name, 0);
	return 0;
}

static int itt_event_end(int event)
{
	annotate_span_end(key_in_thread(name_with_id(event)), 0);
	return 0;
}

static void itt_marker(UNUSED void *domain, UNUSED struct itt_id id, struct itt_string *name)
{
	annotate_mark(NAME_OF(name), 0);
}

static void itt_marker_ex(UNUSED void *domain, struct itt_clock *clock, uint64_t stamp,
			  UNUSED struct itt_id id, struct itt_string *name)
{
	annotate_mark(NAME_OF(name), time_of(clock, stamp));
}

static size_t size_of_number(int type)
{
	static const uint8_t sizes[] = {8, 8, 8, 4, 4, 2, 2, 4, 8};
	return (unsigned)type < sizeof(sizes) ? sizes[type] : 0;
}

static struct name *name_of_counter(const char *domain, const char *text)
{
	char joined[LONGEST_NAME];
	size_t size = domain ? strnlen(domain, sizeof(joined) / 2) : 0;
	if (!size || !text)
		return name_of_text(text);
	memcpy(joined, domain, size);
	joined[size++] = '.';
	size_t length = strnlen(text, sizeof(joined) - size);
	memcpy(joined + size, text, length);
	return name_of_bytes(bytes_of(joined, size + length));
}

static struct itt_counter *itt_counter_create_typed(const char *text, const char *domain, int type)
{
	struct itt_counter *counter = take_memory(sizeof(*counter));
	if (counter)
		*counter =
			(struct itt_counter){.type = type, .name = name_of_counter(domain, text)};
	return counter;
}

static struct itt_counter *itt_counter_create(const char *text, const char *domain)
{
	return itt_counter_create_typed(text, domain, NUMBER_U64);
}

static struct itt_counter *itt_counter_create_v3(const struct itt_domain *domain, const char *text,
						 int type)
{
	return itt_counter_create_typed(text, domain ? domain->text : NULL, type);
}

static void change_counter(struct itt_counter *counter, enum number_type type, uint64_t bits,
			   uint64_t time)
{
	if (counter && !counter->name)
		counter->name = name_of_counter(counter->domain, counter->text);
	if (counter)
		annotate_counter(counter->name, type, bits, time);
}

static void itt_counter_inc_delta(struct itt_counter *counter, uint64_t step)
{
	change_counter(counter, NUMBER_STEP, step, 0);
}

static void itt_counter_dec_delta(struct itt_counter *counter, uint64_t step)
{
	itt_counter_inc_delta(counter, -step);
}

static void itt_counter_inc(struct itt_counter *counter)
{
	itt_counter_inc_delta(counter, 1);
}

static void itt_counter_dec(struct itt_counter *counter)
{
	itt_counter_dec_delta(counter, 1);
}

static void itt_counter_inc_delta_v3(const struct itt_domain *domain, const struct itt_string *name,
				     uint64_t step)
{
	itt_counter_inc_delta(&(struct itt_counter){name ? name->text : NULL,
						    .domain = domain ? domain->text : NULL},
			      step);
}

static void itt_counter_dec_delta_v3(const struct itt_domain *domain, const struct itt_string *name,
				     uint64_t step)
{
	itt_counter_inc_delta_v3(domain, name, -step);
}

static void itt_counter_inc_v3(const struct itt_domain *domain, const struct itt_string *name)
{
	itt_counter_inc_delta_v3(domain, name, 1);
}

static void itt_counter_dec_v3(const struct itt_domain *domain, const struct itt_string *name)
{
	itt_counter_dec_delta_v3(domain, name, 1);
}

static void itt_counter_set_value_ex(struct itt_counter *counter, struct itt_clock *clock,
				     uint64_t stamp, const void *value)
{
	uint64_t bits = 0;
	if (!counter || !value || !size_of_number(counter->type))
		return;
	memcpy(&bits, value, size_of_number(counter->type));
	change_counter(counter, counter->type, bits, time_of(clock, stamp));
}

static void itt_counter_set_value(struct itt_counter *counter, const void *value)
{
	itt_counter_set_value_ex(counter, NULL, 0, value);
}

static void itt_metadata_add(struct itt_domain *domain, struct itt_id id, struct itt_string *key,
			     int type, size_t count, const char *data)
{
	uint64_t numbers[MOST_METADATA_NUMBERS] = {0};
	size_t size = size_of_number(type);
	count = MIN(count, ARRAY_SIZE(numbers));
	/* LLVM's OpenMP describes each loop and barrier in numbers that only VTune's pages explain.
	 */
	if (!data || !size || has_word(key ? key->text : NULL, BYTES_LITERAL("omp_metadata")))
		return;
	for (size_t i = 0; i < count; i++)
		memcpy(&numbers[i], data + i * size, size);
	annotate_metadata(key_of(NAME_OF(domain), &id), NAME_OF(key), type,
			  bytes_of(numbers, count * sizeof(*numbers)));
}

static void itt_metadata_str_add(struct itt_domain *domain, struct itt_id id,
				 struct itt_string *key, const char *text, size_t length)
{
	if (text)
		annotate_metadata(key_of(NAME_OF(domain), &id), NAME_OF(key), NUMBER_TEXT,
				  bytes_of(text, strnlen(text, MIN(length ?: SIZE_MAX,
								   (size_t)LONGEST_NAME))));
}

static void itt_metadata_add_with_scope(struct itt_domain *domain, UNUSED int scope,
					struct itt_string *key, int type, size_t count,
					const char *data)
{
	itt_metadata_add(domain, (struct itt_id){0}, key, type, count, data);
}

static void itt_metadata_str_add_with_scope(struct itt_domain *domain, UNUSED int scope,
					    struct itt_string *key, const char *text, size_t length)
{
	itt_metadata_str_add(domain, (struct itt_id){0}, key, text, length);
}

static void itt_sync_create(uintptr_t address, const char *type, const char *text, int attribute)
{
	/* TBB gives this type to the places where its idle workers wait for work. */
	if (has_word(type, BYTES_LITERAL("%constant")))
		return;
	bool is_barrier =
		(attribute & ATTRIBUTE_OF_BARRIER) || has_word(type, BYTES_LITERAL("barrier"));
	annotate_sync_object(address, is_barrier ? SYNC_BARRIER : SYNC_LOCK,
			     name_of_text(text && *text ? text : type));
}

static void itt_sync_rename(uintptr_t address, const char *text)
{
	annotate_sync_object(address, SYNC_OTHER, name_of_text(text));
}

static void itt_sync_destroy(uintptr_t address)
{
	annotate_sync_object(address, SYNC_OTHER, NULL);
}

/* clang-format off */
#define AS(name, function) {"__itt_" #name, function}
#define OWN(name) AS(name, itt_##name)
/* clang-format on */

static const struct {
	const char *name;
	void *function;
} bindings[] = {
	OWN(pause),
	OWN(resume),
	OWN(pause_scoped),
	OWN(resume_scoped),
	OWN(detach),
	OWN(thread_set_name),
	OWN(thr_name_set),
	OWN(domain_create),
	OWN(string_handle_create),
	OWN(clock_domain_create),
	OWN(clock_domain_reset),
	AS(get_timestamp, agent_clock),
	OWN(task_begin),
	OWN(task_begin_ex),
	OWN(task_begin_fn),
	OWN(task_begin_fn_ex),
	OWN(task_end),
	OWN(task_end_ex),
	OWN(task_begin_overlapped),
	OWN(task_begin_overlapped_ex),
	OWN(task_end_overlapped),
	OWN(task_end_overlapped_ex),
	AS(region_begin, itt_task_begin_overlapped),
	AS(region_end, itt_task_end_overlapped),
	OWN(frame_begin_v3),
	OWN(frame_end_v3),
	OWN(frame_submit_v3),
	AS(frame_create, itt_domain_create),
	OWN(frame_begin),
	OWN(frame_end),
	OWN(event_create),
	OWN(event_start),
	OWN(event_end),
	OWN(marker),
	OWN(marker_ex),
	OWN(counter_create),
	OWN(counter_create_typed),
	OWN(counter_create_v3),
	OWN(counter_inc),
	OWN(counter_dec),
	OWN(counter_inc_delta),
	OWN(counter_dec_delta),
	OWN(counter_inc_v3),
	OWN(counter_dec_v3),
	OWN(counter_inc_delta_v3),
	OWN(counter_dec_delta_v3),
	OWN(counter_set_value),
	OWN(counter_set_value_ex),
	AS(counter_set_value_v3, itt_counter_set_value),
	OWN(metadata_add),
	OWN(metadata_str_add),
	OWN(metadata_add_with_scope),
	OWN(metadata_str_add_with_scope),
	OWN(sync_create),
	AS(sync_set_name, itt_sync_create),
	OWN(sync_rename),
	OWN(sync_destroy),
	AS(sync_prepare, annotate_wait_begin),
	AS(sync_acquired, annotate_wait_end),
	AS(sync_cancel, annotate_wait_end),
	AS(fsync_prepare, annotate_wait_begin),
	AS(fsync_acquired, annotate_wait_end),
	AS(fsync_cancel, annotate_wait_end),
	AS(notify_sync_prepare, annotate_wait_begin),
	AS(notify_sync_acquired, annotate_wait_end),
	AS(notify_sync_cancel, annotate_wait_end),
};

EXPORTED void __itt_api_init(struct itt_global *global, int groups);

void __itt_api_init(struct itt_global *global, UNUSED int groups)
{
	bool is_open = link_open();
	for (struct itt_entry *entry = global->entries; entry && entry->name; entry++) {
		void *function = entry->fallback;
		array_each(binding, bindings)
			if (is_open &&
			    bytes_equal(bytes_of_text(binding->name), bytes_of_text(entry->name)))
				function = binding->function;
		*entry->function = function;
	}
}
