#include "runtimes/python/python.h"

#include "runtimes/exports.h"
#include "runtimes/python/waits.h"
#include "runtimes/python/weave.h"

struct python {
	struct runtime base;
	struct python_layout layout;
	struct python_functions functions;
	bool is_known;
	bool has_called_libc; /* in the last walk */
};

static bool python_recognises(const char *path, int fd)
{
	return file_exports(path, fd, "python", "PyEval_EvalCode");
}

static void begin(struct python *python)
{
	struct runtime *runtime = &python->base;
	struct python_layout *layout = &python->layout;
	python->functions = (struct python_functions){runtime, layout};
	python->is_known = python_layout_read(layout, runtime);
	if (layout->minor)
		runtime->version = arena_format(&python->functions.arena, "3.%u%s", layout->minor,
						layout->has_gil ? "" : "t");
	if (python->is_known)
		runtime->host.set_script(
			runtime->host.context,
			(struct script_recipe){SCRIPT_PYTHON, .python = layout->recipe});
	else
		runtime->problem =
			"has only native stacks, as its Python is of another version; attune "
			"reads 64-bit CPython 3.9 to 3.15, and from 3.14 on also "
			"without the GIL";
}

static void python_update(struct runtime *runtime, uint64_t now)
{
	(void)now;
	struct python *python = (struct python *)runtime;
	if (!python->functions.runtime)
		begin(python);
	/* Only to notice its end. */
	remote_word(&runtime->memory, python->layout.recipe.interpreters);
	runtime->memory.has_ended |= !python->is_known;
}

static void python_add_frames(struct runtime *runtime, const struct snapshot *snapshot,
			      struct walk *walk)
{
	struct python *python = (struct python *)runtime;
	if (!python->is_known)
		return;
	python->has_called_libc = python_calls_libc(runtime, walk);
	if (runtime->script_serial)
		python_weave(&python->functions,
			     snapshot->script.serial == runtime->script_serial
				     ? &snapshot->script
				     : &(struct script_stack){0},
			     walk);
	else if (python_is_in(&python->functions, walk))
		runtime->problem =
			"has only native stacks, as the perf engine cannot read Python's "
			"frames in time; collect with sudo, or with --engine ptrace";
}

static bool name_wait(struct runtime *runtime, uint32_t tid, const struct futex_wait *futex,
		      struct managed_wait *wait)
{
	(void)tid; /* its frames come with the wait, and its locks have no owner */
	struct python *python = (struct python *)runtime;
	return futex && python->has_called_libc &&
	       python_name_wait(&python->functions, futex, wait);
}

static void python_close(struct runtime *runtime)
{
	python_functions_deinit(&((struct python *)runtime)->functions);
}

const struct runtime_ops python_ops = {
	.name = "Python",
	.size = sizeof(struct python),
	.does_without_memory = true,
	.survives_fork = true,
	.yielding = YIELDS_TO_VIRTUAL_MACHINES,
	.recognises = python_recognises,
	.update = python_update,
	.add_frames = python_add_frames,
	.name_wait = name_wait,
	.close = python_close,
};
