#include "runtimes/v8/v8.h"

#include "runtimes/exports.h"
#include "runtimes/v8/walk.h"

struct v8 {
	struct runtime base;
	struct v8_heap heap;
	struct v8_walker walker;
	struct map isolate_by_tid;
	uint64_t sample_time;
};

static bool v8_recognises(const char *path, int fd)
{
	return file_exports(path, fd, "node", "v8dbg_TaggedSize");
}

static void begin(struct v8 *v8)
{
	struct runtime *runtime = v8->heap.runtime = &v8->base;
	struct v8_layout *layout = &v8->heap.layout;
	v8->walker.heap = &v8->heap;
	remote_open_cached(&v8->heap.cached, &runtime->memory);
	if (!v8_layout_read(layout, runtime)) {
		runtime->problem =
			"has only native stacks, as its Node.js is of another version; attune "
			"reads 64-bit Node.js 20, 22, 24 and 26";
		runtime->memory.has_ended = true; /* as there is nothing to read */
		return;
	}
	runtime->version = arena_format(&v8->heap.arena, "%u", layout->release.of_node);
	runtime->walks_code_of_no_file = true;
	runtime->own_code_in_file = layout->builtins;
	runtime->host.set_script(runtime->host.context,
				 (struct script_recipe){SCRIPT_V8, .v8 = v8_layout_recipe(layout)});
}

static void v8_update(struct runtime *runtime, uint64_t now)
{
	(void)now;
	struct v8 *v8 = (struct v8 *)runtime;
	if (!v8->heap.runtime)
		begin(v8);
	/* Only to notice its end. */
	remote_word(&runtime->memory, runtime->bias + v8->heap.layout.builtins.start.v);
}

static bool walk_frames(struct runtime *runtime, const struct code_map *code,
			const struct snapshot *snapshot, struct frame_state *state, bool is_exact,
			struct walk *walk)
{
	struct v8 *v8 = (struct v8 *)runtime;
	struct isolate *isolate = map_get_pointer(&v8->isolate_by_tid, snapshot->tid);
	if (!isolate) {
		isolate = must_calloc(1, sizeof(*isolate));
		isolate->heap = &v8->heap;
		map_put_pointer(&v8->isolate_by_tid, snapshot->tid, isolate);
	}
	if (snapshot->time != v8->sample_time)
		remote_forget(&v8->heap.cached);
	v8->sample_time = snapshot->time;
	isolate_free_replaced(isolate);
	return v8_walk(&v8->walker, isolate, code, snapshot, state, is_exact, walk);
}

static void destroy_isolate(struct isolate *isolate)
{
	if (isolate)
		isolate_deinit(isolate);
	free(isolate);
}

static void forget_thread(struct runtime *runtime, uint32_t tid)
{
	struct map *isolates = &((struct v8 *)runtime)->isolate_by_tid;
	destroy_isolate(map_get_pointer(isolates, tid));
	map_remove(isolates, tid);
}

static void v8_close(struct runtime *runtime)
{
	struct v8 *v8 = (struct v8 *)runtime;
	map_each(isolate, &v8->isolate_by_tid)
		destroy_isolate(isolate->pointer);
	map_deinit(&v8->isolate_by_tid);
	v8_walker_deinit(&v8->walker);
	if (v8->heap.runtime)
		remote_close(&v8->heap.cached);
	arena_deinit(&v8->heap.arena);
}

const struct runtime_ops v8_ops = {
	.name = "Node.js",
	.size = sizeof(struct v8),
	.needs_x86 = true,
	.yielding = YIELDS_TO_VIRTUAL_MACHINES,
	.companions = (const char *const[]){"libuv.so", "libabsl_", NULL},
	.recognises = v8_recognises,
	.update = v8_update,
	.walk = walk_frames,
	.forget_thread = forget_thread,
	.close = v8_close,
};
