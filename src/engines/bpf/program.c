#include "engines/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/memory.h"

static _Alignas(8) const unsigned char compiled_sampler[] = {
#include <sampler.bpf.inc>
};

static _Alignas(8) const unsigned char compiled_switches[] = {
#include <switches.bpf.inc>
};

static _Alignas(8) const unsigned char compiled_io[] = {
#include <io.bpf.inc>
};

static _Alignas(8) const unsigned char compiled_turns[] = {
#include <turns.bpf.inc>
};

static struct error *explain_refusal(int code)
{
	if (code == EPERM && geteuid() != 0)
		return error_remedy(error_new("bpf needs root, or CAP_BPF and CAP_PERFMON"),
				    "run attune with sudo");
	if (code == EPERM || code == ENOSYS)
		return error_remedy(error_os(code, "bpf is refused"),
				    "a sandbox or security policy forbids the call; in Docker, add "
				    "--cap-add BPF --cap-add PERFMON");
	if (code == EMFILE || code == ENOMEM)
		return error_remedy(error_os(code, "bpf is out of room"),
				    "raise ulimit -n, or lower --stack-limit");
	return error_remedy(error_os(code, "the kernel does not take the BPF program"),
			    "use Linux 5.17 or later, built with CONFIG_DEBUG_INFO_BTF");
}

static struct bpf_object *open_object(const void *compiled, size_t size,
				      const struct sampler_settings *settings)
{
	libbpf_set_print(NULL);
	struct bpf_object *object = bpf_object__open_mem(compiled, size, NULL);
	if (object)
		bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"),
					   settings, sizeof(*settings));
	return object;
}

static struct error *attach(struct bpf_programs *programs, const struct bpf_object *object,
			    const char *name)
{
	struct bpf_link *link = bpf_program__attach(bpf_object__find_program_by_name(object, name));
	if (!link)
		return explain_refusal(errno);
	vector_push(&programs->links, link);
	return NULL;
}

struct error *programs_load_sampler(struct bpf_programs *programs,
				    const struct sampler_settings *settings, size_t ring_size,
				    bool has_tracepoints)
{
	struct bpf_object *object = programs->sampler =
		open_object(compiled_sampler, sizeof(compiled_sampler), settings);
	if (!object)
		return explain_refusal(errno);
	struct bpf_map *samples = bpf_object__find_map_by_name(object, "samples");
	struct bpf_program *on_tracepoint =
		bpf_object__find_program_by_name(object, "on_tracepoint");
	bpf_map__set_max_entries(samples, ring_size);
	bpf_program__set_autoload(on_tracepoint, has_tracepoints);
	if (bpf_object__load(object) < 0)
		return explain_refusal(errno);
	programs->on_overflow =
		bpf_program__fd(bpf_object__find_program_by_name(object, "on_overflow"));
	programs->samples = bpf_map__fd(samples);
	if (!settings->root_pid)
		return NULL;
	TRY(attach(programs, object, "on_free"));
	return attach(programs, object, "on_fork");
}

struct error *programs_attach_event(struct bpf_programs *programs, int event, uint64_t cookie,
				    bool is_tracepoint)
{
	struct bpf_link_create_opts options = {sizeof(options), .perf_event.bpf_cookie = cookie};
	int link = bpf_link_create(
		bpf_program__fd(bpf_object__find_program_by_name(
			programs->sampler, is_tracepoint ? "on_tracepoint" : "on_overflow")),
		event, BPF_PERF_EVENT, &options);
	if (link < 0)
		return explain_refusal(errno);
	vector_push(&programs->event_links, link);
	return NULL;
}

static bool share_map(const struct bpf_programs *programs, struct bpf_object *object,
		      const char *name)
{
	return bpf_map__reuse_fd(bpf_object__find_map_by_name(object, name),
				 bpf_object__find_map_fd_by_name(programs->sampler, name)) == 0;
}

struct error *programs_load_hooks(struct bpf_programs *programs,
				  const struct sampler_settings *settings, bool are_of_io)
{
	struct bpf_object *object = programs->hooks =
		are_of_io ? open_object(compiled_io, sizeof(compiled_io), settings)
			  : open_object(compiled_switches, sizeof(compiled_switches), settings);
	if (!object)
		return explain_refusal(errno);
	array_each(name, ((const char *const[]){"samples", "descendants", "script_recipes",
						"described", "is_on"}))
		if (!share_map(programs, object, *name))
			return explain_refusal(errno);
	if (bpf_object__load(object) < 0)
		return explain_refusal(errno);
	TRY(attach(programs, object, "forget_at_fork"));
	TRY(attach(programs, object, are_of_io ? "on_return" : "on_waking"));
	return attach(programs, object, are_of_io ? "on_call" : "on_switch");
}

struct error *programs_load_turns(struct bpf_programs *programs,
				  const struct sampler_settings *settings)
{
	struct bpf_object *object = programs->turns =
		open_object(compiled_turns, sizeof(compiled_turns), settings);
	if (!object)
		return explain_refusal(errno);
	array_each(name, ((const char *const[]){"counters", "turns"}))
		bpf_map__set_max_entries(bpf_object__find_map_by_name(object, *name),
					 libbpf_num_possible_cpus() * settings->event_count);
	if (!share_map(programs, object, "descendants") || bpf_object__load(object) < 0)
		return explain_refusal(errno);
	return attach(programs, object, "on_switch");
}

void programs_pause(struct bpf_programs *programs, bool is_paused)
{
	bpf_map_update_elem(bpf_object__find_map_fd_by_name(programs->sampler, "is_on"),
			    &(uint32_t){0}, &(uint32_t){!is_paused}, BPF_ANY);
}

void programs_set_recipe(struct bpf_programs *programs, uint32_t tid, const struct recipe *recipe)
{
	int recipes = bpf_object__find_map_fd_by_name(programs->hooks, "recipes");
	if (recipe)
		bpf_map_update_elem(recipes, &tid, recipe, BPF_ANY);
	else
		bpf_map_delete_elem(recipes, &tid);
}

void programs_set_script(struct bpf_programs *programs, uint32_t pid,
			 const struct script_recipe *recipe)
{
	int recipes = bpf_object__find_map_fd_by_name(programs->sampler, "script_recipes");
	if (recipe)
		bpf_map_update_elem(recipes, &pid, recipe, BPF_ANY);
	else
		bpf_map_delete_elem(recipes, &pid);
}

void programs_deinit(struct bpf_programs *programs)
{
	while (programs->links.count)
		bpf_link__destroy(programs->links.items[--programs->links.count]);
	vector_free(&programs->links);
	vector_each(link, &programs->event_links)
		close(*link);
	vector_free(&programs->event_links);
	bpf_object__close(programs->turns);
	bpf_object__close(programs->hooks);
	bpf_object__close(programs->sampler);
}

uint64_t program_losses(const struct bpf_object *object)
{
	int cpus = libbpf_num_possible_cpus();
	if (cpus <= 0 || !object)
		return 0;
	AUTO_FREE struct cpu_state *states = must_calloc(cpus, sizeof(*states));
	bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(object, "cpu_states"), &(uint32_t){0},
			    states);
	uint64_t sum = 0;
	for (int cpu = 0; cpu < cpus; cpu++)
		sum += states[cpu].losses;
	return sum;
}
