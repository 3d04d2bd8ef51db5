#include "ingest/namer.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/interner.h"
#include "base/parallel.h"
#include "base/thread.h"
#include "symbols/demangle.h"
#include "symbols/package_source.h"

/* Not SCHED_IDLE: a plain user cannot leave that again, and the summary would wait on a busy
 * machine. */
enum {
	BACKGROUND_NICENESS = 10
};

/* What a request asks for, and how far its object has come. */
enum stage {
	STAGE_NAMING,
	STAGE_RETIRED, /* its file is let go */
	STAGE_REMOVED, /* and so is its record */
};

struct named_object {
	struct code_object record;
	int fd;
	struct saved_code saved;
	struct named_object *assembly;
	struct module *module;
	bool is_claimed;  /* by a thread */
	enum stage stage; /* the caller's, as is the arena */
	struct arena arena;
};

struct request {
	struct named_object *object;
	struct image_addr address;
	frame_id frame;
	uint64_t allowance;
	const struct code_range *code; /* may be NULL */
	enum stage stage;
};

typedef VECTOR(struct request) request_list;
typedef VECTOR(struct naming) naming_list;

struct namer {
	/* The caller's. */
	struct map object_by_id;
	request_list added;
	struct interner sources_added;
	pthread_t threads[MOST_WORKERS];
	size_t thread_count;

	/* The threads'. */
	struct symbol_search search;
	bool in_background;
	struct source_archives archives; /* of the one that has claimed the rest */

	/* Shared. */
	atomic_bool cancelled;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	request_list submitted;
	naming_list ready;
	struct interner files_sought;
	size_t busy_threads;
	bool is_rest_claimed;
};

static struct named_object *object_of(const struct namer *namer, object_id id)
{
	return map_get_pointer(&namer->object_by_id, id);
}

static void free_object(struct named_object *object)
{
	module_close(object->module);
	close_descriptor(&object->fd);
	arena_deinit(&object->arena);
	free(object);
}

static void naming_deinit(struct naming *naming)
{
	vector_free(&naming->frames);
	vector_free(&naming->code);
	vector_free(&naming->sources);
	arena_deinit(&naming->arena);
	module_close(naming->retired);
}

static void seek_source(struct namer *namer, struct module *module, const char *path,
			struct naming *naming)
{
	bool is_new = false;
	pthread_mutex_lock(&namer->lock);
	if (path)
		interner_add(&namer->files_sought, bytes_of_text(path), &is_new);
	pthread_mutex_unlock(&namer->lock);
	struct source_text source;
	if (is_new && module_read_source(module, path, &naming->arena, &source))
		vector_push(&naming->sources, source);
}

static void name_frame(struct namer *namer, const struct request *request, struct naming *naming)
{
	struct module *module = request->object->module;
	struct named_frame *frame =
		vector_push(&naming->frames, (struct named_frame){request->frame});
	module_locate(module, request->address, &naming->arena, frame);
	for (size_t i = 0; i < frame->depth; i++)
		seek_source(namer, module, frame->locations[i].file, naming);
}

static void serve(struct namer *namer, const struct request *request, struct naming *naming)
{
	if (request->frame)
		name_frame(namer, request, naming);
	if (request->code)
		module_set_code(request->object->module, (struct saved_code){request->code, 1});
	struct code_range range;
	if (module_take_code(request->object->module, request->address, request->allowance,
			     &naming->arena, &range))
		vector_push(&naming->code, range);
}

static void hand_over(struct namer *namer, struct naming naming)
{
	pthread_mutex_lock(&namer->lock);
	vector_push(&namer->ready, naming);
	pthread_mutex_unlock(&namer->lock);
}

static void seek_method_source(struct namer *namer, const struct code_object *method)
{
	struct naming naming = {method->id, {SYMBOLS_LINES}};
	struct source_text source;
	if (source_read_of_object(&namer->archives, method->source_file, method, &namer->search,
				  &naming.arena, &source))
		vector_push(&naming.sources, source);
	hand_over(namer, naming);
}

static struct module *module_of(struct namer *namer, struct named_object *object)
{
	if (object && !object->module && object->record.kind == OBJECT_JIT_OF_IL) {
		object->module = module_open_compilation(
			&object->record, module_of(namer, object->assembly), &namer->search);
		module_set_code(object->module, object->saved);
	} else if (object && !object->module) {
		object->module = module_open(&object->record, take_descriptor(&object->fd),
					     &namer->search, object->saved);
	}
	return object ? object->module : NULL;
}

/* Returns the first request for another object. */
static const struct request *name_object(struct namer *namer, const struct request *request,
					 const struct request *end)
{
	struct named_object *object = request->object;
	if (request->stage == STAGE_REMOVED) {
		hand_over(namer, (struct naming){.removed = object->record.id});
		return request + 1;
	}
	if (request->stage == STAGE_RETIRED) {
		hand_over(namer, (struct naming){.retired = object->module});
		object->module = NULL;
		close_descriptor(&object->fd);
		if (namer->search.far)
			namer->search.far->release(namer->search.far, object->record.id);
		return request + 1;
	}
	if (object->record.source_file) {
		seek_method_source(namer, &object->record);
		return request + 1;
	}
	struct naming naming = {.object = object->record.id,
				.has_binary = module_has_binary(module_of(namer, object))};
	for (; request < end && request->object == object && request->stage == STAGE_NAMING &&
	       !namer->cancelled;
	     request++)
		serve(namer, request, &naming);
	naming.status = module_status(object->module);
	hand_over(namer, naming);
	return request;
}

static int by_place(const void *left, const void *right)
{
	const struct request *a = left, *b = right;
	return COMPARE(a->object->record.id, b->object->record.id)
		       ?: COMPARE(a->stage, b->stage) ?: COMPARE(a->address.v, b->address.v);
}

/* Files of native code have nothing in common, so each can be a thread's own. */
static bool *claim_for(struct namer *namer, struct named_object *object)
{
	return !namer->in_background && (object->record.kind == OBJECT_NATIVE ||
					 object->record.kind == OBJECT_KERNEL)
		       ? &object->is_claimed
		       : &namer->is_rest_claimed;
}

static bool *find_work(struct namer *namer)
{
	vector_each(request, &namer->submitted)
		if (!*claim_for(namer, request->object))
			return claim_for(namer, request->object);
	return NULL;
}

/* Gives up the last claim, and makes the next. */
static request_list await_requests(struct namer *namer, bool **claim)
{
	pthread_mutex_lock(&namer->lock);
	if (*claim) {
		**claim = false;
		namer->busy_threads--;
		pthread_cond_broadcast(&namer->changed);
	}
	while (!(*claim = find_work(namer)) && !namer->cancelled)
		pthread_cond_wait(&namer->changed, &namer->lock);
	request_list requests = {0};
	size_t kept = 0;
	vector_each(request, &namer->submitted) {
		if (claim_for(namer, request->object) == *claim)
			vector_push(&requests, *request);
		else
			namer->submitted.items[kept++] = *request;
	}
	namer->submitted.count = kept;
	if (*claim) {
		**claim = true;
		namer->busy_threads++;
	}
	pthread_mutex_unlock(&namer->lock);
	return requests;
}

static void *work(void *argument)
{
	struct namer *namer = argument;
	/* On Linux, both apply to the calling thread alone. */
	if (namer->in_background) {
		sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
		setpriority(PRIO_PROCESS, 0,
			    MAX(getpriority(PRIO_PROCESS, 0), (int)BACKGROUND_NICENESS));
	}
	for (bool *claim = NULL; !namer->cancelled;) {
		AUTO_VECTOR request_list requests = await_requests(namer, &claim);
		vector_sort(&requests, by_place);
		for (size_t done = 0; done < requests.count && !namer->cancelled;)
			done = name_object(namer, requests.items + done,
					   requests.items + requests.count) -
			       requests.items;
	}
	return NULL;
}

struct error *namer_start(const struct symbol_search *search, bool in_background,
			  struct namer **started)
{
	struct namer *namer = must_calloc(1, sizeof(*namer));
	*namer = (struct namer){
		.search = *search,
		.in_background = in_background,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	namer->search.cancelled = &namer->cancelled;
	struct error *error = NULL;
	for (size_t wanted = in_background ? 1 : parallel_width();
	     !error && namer->thread_count < wanted; namer->thread_count += !error)
		error = thread_start(&namer->threads[namer->thread_count], DEMANGLE_STACK_SIZE,
				     work, namer);
	if (!namer->thread_count) {
		free(namer);
		return error;
	}
	error_free(error); /* fewer threads will do */
	*started = namer;
	return NULL;
}

void namer_destroy(struct namer *namer)
{
	if (!namer)
		return;
	pthread_mutex_lock(&namer->lock);
	namer->cancelled = true;
	pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	while (namer->thread_count)
		pthread_join(namer->threads[--namer->thread_count], NULL);
	vector_each(naming, &namer->ready)
		naming_deinit(naming);
	map_each(object, &namer->object_by_id)
		free_object(object->pointer);
	vector_free(&namer->ready);
	vector_free(&namer->submitted);
	vector_free(&namer->added);
	map_deinit(&namer->object_by_id);
	interner_deinit(&namer->files_sought);
	interner_deinit(&namer->sources_added);
	source_archives_deinit(&namer->archives);
	free(namer);
}

void namer_add_object(struct namer *namer, const struct code_object *record, int fd,
		      struct saved_code saved)
{
	struct named_object *object = must_calloc(1, sizeof(*object));
	struct arena *arena = &object->arena;
	*object = (struct named_object){*record, fd, saved};
	object->record.path = arena_strdup(arena, record->path);
	object->record.function = arena_strdup(arena, record->function);
	object->record.problem = arena_strdup(arena, record->problem);
	object->record.root = arena_strdup(arena, record->root);
	object->record.source_file =
		object_is_generated(record->kind) ? arena_strdup(arena, record->source_file) : NULL;
	object->record.build_id = arena_copy_bytes(arena, record->build_id);
	object->record.il_map = arena_copy_bytes(arena, record->il_map);
	map_put_pointer(&namer->object_by_id, record->id, object);
	struct named_object *assembly = object_of(namer, record->assembly);
	/* An assembly that has no frames of its own gets its status so. */
	if (assembly && assembly->record.kind == OBJECT_ASSEMBLY) {
		object->assembly = assembly;
		namer_add_frame(namer, 0, (struct frame){record->assembly}, 0);
	}
}

void namer_add_code(struct namer *namer, object_id object, const struct code_range *code)
{
	struct arena *arena = &object_of(namer, object)->arena;
	struct branch_target *targets =
		arena_copy(arena, code->targets, code->target_count * sizeof(*targets));
	for (size_t i = 0; i < code->target_count; i++)
		targets[i].name = arena_strdup(arena, targets[i].name);
	struct code_range copy = {code->start, arena_copy_bytes(arena, code->code),
				  .targets = targets, .target_count = code->target_count,
				  .function = code->function};
	vector_push(&namer->added,
		    (struct request){object_of(namer, object), code->start,
				     .code = arena_copy(arena, &copy, sizeof(copy))});
}

void namer_add_source(struct namer *namer, const struct code_object *method)
{
	bool is_new = false;
	if (method->source_file && !namer->search.omit_sources)
		interner_add(&namer->sources_added, bytes_of_text(method->source_file), &is_new);
	if (!is_new)
		return;
	namer_add_object(namer, method, -1, (struct saved_code){0});
	namer_add_frame(namer, 0, (struct frame){method->id}, 0);
}

void namer_add_frame(struct namer *namer, frame_id id, struct frame frame, uint64_t allowance)
{
	struct named_object *object = object_of(namer, frame.object);
	if (id || object->stage == STAGE_NAMING)
		vector_push(&namer->added, (struct request){object, frame.address, id, allowance});
}

static void advance(struct namer *namer, struct named_object *object, enum stage stage)
{
	object->stage = MAX(object->stage, stage);
	vector_push(&namer->added, (struct request){object, .stage = stage});
}

void namer_retire(struct namer *namer, object_id id)
{
	struct named_object *object = object_of(namer, id);
	if (object && object->record.kind == OBJECT_NATIVE)
		advance(namer, object, STAGE_RETIRED);
}

void namer_remove_object(struct namer *namer, object_id id)
{
	struct named_object *object = object_of(namer, id);
	if (object)
		advance(namer, object, STAGE_REMOVED);
}

bool namer_has_object(const struct namer *namer, object_id id)
{
	const struct named_object *object = object_of(namer, id);
	return object && object->stage != STAGE_REMOVED;
}

void namer_submit(struct namer *namer)
{
	if (!namer->added.count)
		return;
	pthread_mutex_lock(&namer->lock);
	vector_each(request, &namer->added)
		vector_push(&namer->submitted, *request);
	pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	namer->added.count = 0;
}

void namer_collect(struct namer *namer, struct naming_sink sink)
{
	pthread_mutex_lock(&namer->lock);
	AUTO_VECTOR naming_list ready = namer->ready;
	namer->ready = (naming_list){0};
	pthread_mutex_unlock(&namer->lock);
	vector_each(naming, &ready) {
		if (naming->object)
			sink.accept(sink.context, naming);
		if (naming->removed) {
			free_object(object_of(namer, naming->removed));
			map_remove(&namer->object_by_id, naming->removed);
		}
		naming_deinit(naming);
	}
}

bool namer_wait(struct namer *namer, unsigned patience_ms)
{
	uint64_t end = clock_now() + patience_ms * NS_PER_MS;
	struct timespec deadline = timespec_of(end);
	pthread_mutex_lock(&namer->lock);
	bool is_busy;
	while ((is_busy = namer->busy_threads || namer->submitted.count) && clock_now() < end)
		pthread_cond_clockwait(&namer->changed, &namer->lock, CLOCK_MONOTONIC, &deadline);
	pthread_mutex_unlock(&namer->lock);
	return !is_busy;
}
