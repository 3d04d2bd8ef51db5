/*
 * query/ answers questions about a result: it filters, groups and adds up, and hands back tables
 * (table.h) that its callers only draw. Everything here belongs to one thread at a time.
 *
 * A profile is the parts of a result as one: equal modules, files and functions have one id. Each
 * list is indexed by id and has a blank item 0. Its texts are valid UTF-8.
 */
#pragma once

#include "base/interner.h"
#include "query/devices/index.h"
#include "query/event_index.h"
#include "query/gc_pauses.h"
#include "query/ratios.h"
#include "query/roles.h"
#include "query/task_index.h"
#include "store/part.h"

#define UNKNOWN_NAME "[unknown]"

struct profile_module {
	const char *name, *path;
	enum object_kind kind;
	struct symbol_status symbols; /* of the object at this path that has the fewest */
	bool has_build_id;
	bool is_runtime; /* its native code */
};

struct profile_file {
	const char *path;
	const struct part *part; /* one that holds its text, or NULL */
	uint32_t id_in_part;
};

struct profile_function {
	const char *name, *symbol;
	uint32_t module; /* 0 for the mark of a truncated stack */
	uint32_t file, line;
	bool is_system;
	bool is_managed; /* a method, and no native code or stub */
};

enum code_kind {
	CODE_KIND_UNKNOWN,
	CODE_KIND_NATIVE,
	CODE_KIND_SYSTEM,
	CODE_KIND_KERNEL,
	CODE_KIND_MANAGED,
	CODE_KIND_INTERPRETED,
	CODE_KIND_INLINED,
	CODE_KIND_LOOP,
};

enum loop_mode {
	LOOPS_HIDDEN,
	LOOPS_ONLY,
	LOOPS_AND_FUNCTIONS,
};

struct place {
	uint32_t function, file, line;
	uint32_t tier; /* an id in the profile's tiers */
	uint8_t kind;  /* enum code_kind */
	bool is_rough; /* a sample here may belong to a line or an inlined function nearby */
};

struct profile_frame {
	const struct part *part;
	struct frame frame;
	uint32_t first_place, depth; /* outermost first */
	bool hides_loops;	     /* where those are shown: its function's code was not saved */
};

struct profile_stack {
	stack_id callers;
	frame_id frame;
	uint32_t first_place, depth; /* the frame's, at hand for those who climb many stacks */
	uint32_t place_count;	     /* with its callers' */
	uint32_t truncation;
	uint32_t rank; /* in the preorder of the tree that stacks form */
};

struct profile_thread {
	const char *name;
	uint32_t tid;
	process_id process;
	uint32_t part; /* an index */
	enum thread_role role;
	role_span_list other_roles;
};

struct profile_process {
	const char *name;
	uint32_t pid;
	const char *runtime, *runtime_problem; /* may be NULL */
};

/* What is added to a part's ids and times to give the profile's. */
struct profile_part {
	const struct part *part;
	const char *host;
	uint32_t frames_before, stacks_before, threads_before;
	const uint32_t
		*metric_by_series; /* an index in `metrics` + 1; 0 if it cannot be added up */
	const subject_id *subjects;
	uint32_t first_on_host; /* the index of a part */
};

struct profile {
	struct arena arena;
	VECTOR(struct profile_part) parts; /* these and the metrics count from 0 */
	size_t host_count;
	struct metrics metrics;
	struct ratios ratios;
	VECTOR(struct profile_module) modules;
	VECTOR(struct profile_file) files;
	VECTOR(struct profile_function) functions;
	VECTOR(struct place) places;
	VECTOR(struct profile_frame) frames;
	VECTOR(struct profile_stack) stacks;
	VECTOR(struct profile_process) processes;
	VECTOR(struct profile_thread) threads;
	/* An address in a data object has that object's `id`, and a nested task that of its name.
	 */
	VECTOR(struct subject) subjects;
	struct interner file_paths, tiers;
	/* They stand for the code that a query hides; 0 unless there is managed code. */
	uint32_t place_of_managed_code, place_of_native_code;
	enum loop_mode loop_mode;
	uint32_t place_of_no_loop;
	gc_pause_list gc_pauses;
	struct event_index events;
	struct task_index tasks;
	struct device_index devices;
	bool is_sampled; /* or else it has sums, from agents or from another tool */
	bool has_cpu_time;
	bool has_times; /* an imported file may not tell when its events were */
	uint64_t start_time, end_time;
	uint64_t kept_from; /* from the start; a ring buffer has dropped what came before */
	struct stack_traits *traits;
	struct timeline *timeline; /* NULL unless the result has waits */
	struct slice *slices;	   /* NULL unless they have been made */
	struct recent_path *recent_path;
	struct selection *spare; /* the last one that was given up, to be used again */
};

/* Borrows the parts, of which there is at least one, and whose frames all have names. */
MUST_CHECK struct error *profile_init(struct profile *profile, const struct part *parts,
				      size_t count);
void profile_deinit(struct profile *profile);

/* A place with a function and a module of its own. */
uint32_t profile_add_stand_in(struct profile *profile, const char *name, bool is_managed);

MUST_CHECK struct error *profile_require_waits(const struct profile *profile);
MUST_CHECK struct error *profile_require_times(const struct profile *profile);

/* A fact of the first part; NULL if it is absent. */
const char *profile_text(const struct profile *profile, enum fact_key key, struct arena *arena);
const struct fact *profile_fact(const struct profile *profile, enum fact_key key);
/* The sum of a fact over all parts. */
uint64_t profile_sum(const struct profile *profile, enum fact_key key);

static inline bool profile_is_imported(const struct profile *profile)
{
	return profile_fact(profile, FACT_imported_from);
}

/* The "function" that stands for the subject's global variable; 0 if it has none with a name. */
uint32_t profile_variable(const struct profile *profile, const struct profile_part *part,
			  const struct subject *subject);
/* The key of the best metric whose samples tell what data they touched. */
const char *profile_metric_of_data(const struct profile *profile);

/* The id of the file that a part calls `path`; 0 for NULL. */
uint32_t profile_file_id(const struct profile *profile, const char *path);
/* The function that marks the stack as truncated, or 0 if the stack is whole. */
static inline uint32_t profile_truncation(const struct profile *profile, stack_id stack)
{
	return profile->stacks.items[stack].truncation;
}

static inline const struct profile_function *profile_function_at(const struct profile *profile,
								 uint32_t place)
{
	return &profile->functions.items[profile->places.items[place].function];
}

static inline const char *profile_tier(const struct profile *profile, uint32_t tier)
{
	return tier ? (const char *)interner_key(&profile->tiers, tier).data : UNKNOWN_NAME;
}

static inline stack_id part_stack(const struct profile_part *part, stack_id stack)
{
	return stack ? part->stacks_before + stack : 0;
}

static inline thread_id part_thread(const struct profile_part *part, thread_id thread)
{
	return thread ? part->threads_before + thread : 0;
}

/* Goes through a stack's functions from the innermost on. It starts with its first two fields. */
struct stack_climb {
	const struct profile *profile;
	stack_id stack;
	uint32_t places_done;
	uint32_t function;
};

static inline bool stack_climb_next(struct stack_climb *climb)
{
	if (!climb->stack)
		return false;
	const struct profile *profile = climb->profile;
	struct profile_stack stack = profile->stacks.items[climb->stack];
	const struct profile_frame *frame = &profile->frames.items[stack.frame];
	const struct place *place;
	do
		place = &profile->places
				 .items[frame->first_place + frame->depth - ++climb->places_done];
	while (place->kind == CODE_KIND_LOOP);
	climb->function = place->function;
	if (climb->places_done == frame->depth)
		*climb = (struct stack_climb){profile, stack.callers, 0, climb->function};
	return true;
}
