#include "query/stack_traits.h"

#include "base/text.h"
#include "query/system_code.h"

#define PAUSE_INSTRUCTION BYTES_LITERAL("\xf3\x90")

struct function_traits {
	bool is_known;
	struct frame_meaning meaning;
};

struct stack_traits {
	struct known_frames known;
	VECTOR(struct function_traits) functions;
	uint8_t *cpu_uses;
	uint32_t *owners;
	uint8_t *work; /* by stack: enum thread_role */
	bool has_runtime_work;
};

static struct frame_meaning *meaning_of(const struct profile *profile, struct stack_traits *traits,
					uint32_t id)
{
	/* Loops become functions after the traits are made. */
	if (id >= traits->functions.count)
		vector_extend_to(&traits->functions, profile->functions.count);
	struct function_traits *known = &traits->functions.items[id];
	if (!known->is_known) {
		const struct profile_function *function = &profile->functions.items[id];
		const struct profile_module *module = &profile->modules.items[function->module];
		known->meaning = module->kind == OBJECT_KERNEL
					 ? (struct frame_meaning){ROLE_NEUTRAL}
					 : known_frames_meaning(&traits->known, module->name,
								function->name);
		known->is_known = true;
	}
	return &known->meaning;
}

/* The timer's interrupt comes after the instruction that took the time. */
static bool follows_pause(const code_range_list *code, struct image_addr address)
{
	uint64_t start = address.v - PAUSE_INSTRUCTION.size;
	const struct code_range *range = vector_floor(code, start.v, start);
	return range && address.v - range->start.v <= range->code.size &&
	       bytes_equal(bytes_of(range->code.data + (start - range->start.v),
				    PAUSE_INSTRUCTION.size),
			   PAUSE_INSTRUCTION);
}

static struct error *find_pauses(const struct profile *profile, struct stack_traits *traits,
				 const struct profile_part *part, const struct code_object *object)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR code_range_list code = {0};
	TRY(part_read_code(part->part, object->id, &arena, &code));
	for (frame_id id = 1; id < part->part->frames.count; id++) {
		const struct profile_frame *frame =
			&profile->frames.items[part->frames_before + id];
		if (frame->frame.object != object->id ||
		    !follows_pause(&code, frame->frame.address))
			continue;
		struct place innermost =
			profile->places.items[frame->first_place + frame->depth - 1];
		meaning_of(profile, traits, innermost.function)->role = ROLE_SPIN;
	}
	return NULL;
}

static bool has_runtime(const struct profile *profile)
{
	vector_each(process, &profile->processes)
		if (process->runtime)
			return true;
	return false;
}

/* A stack comes after that of its callers. */
static void find_work(const struct profile *profile, struct stack_traits *traits)
{
	for (stack_id id = 1; id < profile->stacks.count; id++) {
		struct profile_stack stack = profile->stacks.items[id];
		uint32_t outermost = profile->places.items[stack.first_place].function;
		const struct profile_function *function = &profile->functions.items[outermost];
		uint8_t own = function->is_system && !function->is_managed
				      ? meaning_of(profile, traits, outermost)->work
				      : 0;
		traits->work[id] = own || function->is_managed ? own : traits->work[stack.callers];
		traits->has_runtime_work |= own != 0;
	}
}

enum thread_role stack_work(const struct profile *profile, stack_id stack)
{
	return profile->traits->work[stack];
}

bool some_stack_works_for_runtime(const struct profile *profile)
{
	return profile->traits->has_runtime_work;
}

struct error *stack_traits_create(const struct profile *profile, struct stack_traits **created)
{
	struct stack_traits *traits = *created = must_calloc(1, sizeof(*traits));
	known_frames_init(&traits->known);
	traits->cpu_uses = must_calloc(profile->stacks.count, sizeof(*traits->cpu_uses));
	traits->owners = must_calloc(profile->stacks.count, sizeof(*traits->owners));
	traits->work = must_calloc(profile->stacks.count, sizeof(*traits->work));
	if (has_runtime(profile))
		find_work(profile, traits);
	vector_each(part, &profile->parts) {
		vector_each(object, &part->part->objects) {
			const char *module = path_base_name(object->record.path ?: "");
			if (known_frames_meaning(&traits->known, module, "").role == ROLE_OVERHEAD)
				TRY(find_pauses(profile, traits, part, &object->record));
		}
	}
	return NULL;
}

void stack_traits_destroy(struct stack_traits *traits)
{
	if (!traits)
		return;
	known_frames_deinit(&traits->known);
	vector_free(&traits->functions);
	free(traits->cpu_uses);
	free(traits->owners);
	free(traits->work);
	free(traits);
}

struct frame_meaning function_meaning(const struct profile *profile, uint32_t function)
{
	return *meaning_of(profile, profile->traits, function);
}

static const struct frame_meaning *meaning_at(const struct stack_climb *climb)
{
	return meaning_of(climb->profile, climb->profile->traits, climb->function);
}

enum cpu_use stack_cpu_use(const struct profile *profile, stack_id stack)
{
	uint8_t *use = &profile->traits->cpu_uses[stack];
	if (*use)
		return *use;
	enum frame_role strongest = ROLE_NEUTRAL;
	for (struct stack_climb climb = {profile, stack};
	     stack_climb_next(&climb) && meaning_at(&climb)->role;)
		strongest = MAX(strongest, meaning_at(&climb)->role);
	return *use = strongest == ROLE_SPIN	   ? CPU_SPIN
		      : strongest == ROLE_OVERHEAD ? CPU_OVERHEAD
						   : CPU_EFFECTIVE;
}

void stack_cpu_uses_learn(const struct profile *profile)
{
	for (stack_id stack = 0; stack < profile->stacks.count; stack++)
		stack_cpu_use(profile, stack);
}

/* A library builds its waits from simpler ones, and the program chose the outermost. */
static enum sync_kind outermost_managed_kind(struct stack_climb climb)
{
	enum sync_kind kind = meaning_at(&climb)->sync_kind;
	bool is_final = sync_kind_is_lock(kind);
	while (!is_final && stack_climb_next(&climb)) {
		const struct profile_function *function =
			&climb.profile->functions.items[climb.function];
		is_final = !function->is_managed || !function->is_system;
		kind = is_final ? kind : meaning_at(&climb)->sync_kind ?: kind;
	}
	return kind;
}

bool stack_awaits_work(const struct profile *profile, stack_id stack, enum sync_kind hint)
{
	bool is_of_runtime = false, is_in_method = false;
	for (struct stack_climb climb = {profile, stack}; stack_climb_next(&climb);) {
		const struct profile_function *function = &profile->functions.items[climb.function];
		if (!function->is_system || meaning_at(&climb)->sync_kind == SYNC_WORK_QUEUE)
			return function->is_system;
		is_of_runtime |= profile->modules.items[function->module].is_runtime;
		is_in_method |= function->is_managed;
	}
	return hint == SYNC_POLL && is_of_runtime && !is_in_method;
}

struct wait_kind stack_wait_kind(const struct profile *profile, stack_id stack, enum sync_kind hint)
{
	enum {
		DEEPEST_CLUE = 12
	};
	/* The call that starts a child and waits for its exec also starts threads. */
	if (hint == SYNC_CHILD && stack_cpu_use(profile, stack) == CPU_OVERHEAD)
		return (struct wait_kind){SYNC_OTHER};
	bool is_futex = sync_kind_is_futex(hint) || hint == SYNC_MONITOR;
	if (!is_futex && hint != SYNC_OTHER)
		return (struct wait_kind){(hint == SYNC_POLL || hint == SYNC_FILE) &&
							  stack_awaits_work(profile, stack, hint)
						  ? SYNC_WORK_QUEUE
						  : hint};
	enum sync_kind kind = SYNC_OTHER, of_module = SYNC_OTHER;
	bool is_of_runtime = false;
	struct stack_climb climb = {profile, stack};
	for (size_t depth = 0; stack_climb_next(&climb);) {
		const struct frame_meaning *meaning = meaning_at(&climb);
		const struct profile_function *function = &profile->functions.items[climb.function];
		/* A runtime builds all its waits from a few of the C library's, so its own word
		 * goes first. */
		bool is_runtime =
			function->is_managed || profile->modules.items[function->module].is_runtime;
		if (meaning->sync_kind && is_runtime &&
		    (kind != SYNC_MUTEX || !function->is_managed))
			return (struct wait_kind){function->is_managed
							  ? outermost_managed_kind(climb)
							  : meaning->sync_kind,
						  function->is_managed};
		is_of_runtime |= is_runtime && !function->is_managed;
		kind = kind ?: meaning->sync_kind;
		of_module = of_module ?: meaning->module_sync_kind;
		if ((!meaning->role && !function->is_system) ||
		    (!is_runtime && ++depth == DEEPEST_CLUE))
			break;
	}
	kind = kind ?: hint == SYNC_FUTEX && of_module ? of_module : hint;
	return (struct wait_kind){kind,
				  is_of_runtime && (kind == SYNC_CONDITION || kind == SYNC_FUTEX)};
}

/* A thread of a library may have no such function, and then the library's own has to do. */
uint32_t stack_owner(const struct profile *profile, stack_id stack)
{
	uint32_t *owner = &profile->traits->owners[stack];
	if (*owner)
		return *owner;
	uint32_t by_role[ROLE_SPIN + 1] = {0};
	for (struct stack_climb climb = {profile, stack}; stack_climb_next(&climb);) {
		const struct profile_function *function = &profile->functions.items[climb.function];
		const struct frame_meaning *meaning = meaning_at(&climb);
		enum frame_role role = meaning->sync_kind ? ROLE_NEUTRAL : meaning->role;
		role = role == ROLE_SPIN ? ROLE_OVERHEAD : function->module ? role : ROLE_NEUTRAL;
		if (!role && !function->is_system)
			return *owner = climb.function;
		if (!by_role[role] &&
		    profile->modules.items[function->module].kind != OBJECT_KERNEL)
			by_role[role] = climb.function;
	}
	struct stack_climb leaf = {profile, stack};
	stack_climb_next(&leaf);
	return *owner = by_role[ROLE_NONE] ?: by_role[ROLE_OVERHEAD] ?: by_role[ROLE_NEUTRAL] ?: leaf.function;
}

struct place stack_owner_place(const struct profile *profile, stack_id stack)
{
	uint32_t owner = stack ? stack_owner(profile, stack) : 0;
	for (; stack; stack = profile->stacks.items[stack].callers) {
		const struct profile_stack *level = &profile->stacks.items[stack];
		for (uint32_t depth = level->depth; depth-- > 0;)
			if (profile->places.items[level->first_place + depth].function == owner)
				return profile->places.items[level->first_place + depth];
	}
	return (struct place){0};
}

bool stack_is_in_driver(const struct profile *profile, stack_id stack)
{
	for (struct stack_climb climb = {profile, stack}; stack_climb_next(&climb);)
		if (meaning_at(&climb)->library == LIBRARY_DEVICE)
			return true;
	return false;
}
