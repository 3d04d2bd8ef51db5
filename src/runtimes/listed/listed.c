#include "runtimes/listed/listed.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtimes/listed/sites.h"

struct listed {
	struct runtime base;
	struct list_file file;
	struct listed_entries entries;
	struct listed_sites sites;
	uint64_t sought_at; /* a file that was not there then lists no code of an earlier sample */
	void (*read)(struct list_file *file, struct listed_entries *entries);
};

static bool is_jitdump(const char *path, int fd)
{
	return fd >= 0 && text_starts_with(path_base_name(path), "jit-") &&
	       text_ends_with(path, ".dump");
}

/* Anyone can write to /tmp, and the process can put a link there. */
static int open_perf_map(const struct runtime *runtime)
{
	AUTO_FREE char *path =
		must_format("/proc/%u/root/tmp/perf-%u.map", runtime->pid, runtime->own_pid);
	AUTO_CLOSE int fd = file_open_regular(path);
	return fd >= 0 && file_owner(fd) == runtime->uid ? take_descriptor(&fd) : -1;
}

static void read_on(struct listed *listed)
{
	listed->read(&listed->file, &listed->entries);
	sites_name_latecomers(&listed->sites);
	listed->base.is_in_haste = listed->entries.has_doubtful_reuse;
	if (listed->file.is_damaged || listed->entries.is_full)
		listed->base.problem =
			listed->entries.is_full
				? "has listed more JIT code than attune keeps, and the "
				  "rest is misnamed or unnamed; profile a shorter run"
				: "has JIT code without names, as its jitdump is damaged";
}

static void begin(struct listed *listed, int fd, const char *version,
		  void (*read)(struct list_file *, struct listed_entries *))
{
	listed->file.fd = fd;
	listed->read = read;
	listed->sites = (struct listed_sites){&listed->base, &listed->file, &listed->entries};
	listed->base.version = version;
}

static void update(struct runtime *runtime, uint64_t now)
{
	(void)now;
	struct listed *listed = (struct listed *)runtime;
	if (!listed->read)
		listed->sought_at = clock_now();
	int fd;
	if (!listed->read && runtime->ops == &jitdump_ops)
		begin(listed, dup(runtime->library_fd), "with a jitdump", jitdump_read);
	else if (!listed->read && runtime->ops == &jit_api_ops)
		begin(listed, dup(runtime->library_fd), "with Intel's API", jitdump_read);
	else if (!listed->read && (fd = open_perf_map(runtime)) >= 0)
		begin(listed, fd, "with a perf map", perf_map_read);
	/* Only to notice its end. */
	remote_word(&runtime->memory, UINT16_MAX);
	if (listed->read)
		read_on(listed);
}

static struct code_site locate(struct runtime *runtime, const struct snapshot *snapshot,
			       struct run_addr pc, bool is_exact, struct run_addr floor)
{
	(void)floor;
	struct listed *listed = (struct listed *)runtime;
	if (snapshot->time > (listed->read ? listed->file.read_at : listed->sought_at))
		update(runtime, snapshot->time);
	return listed->read ? sites_locate(&listed->sites, pc.v, is_exact, snapshot->time)
			    : (struct code_site){0};
}

static void finish(struct runtime *runtime)
{
	if (((struct listed *)runtime)->read)
		read_on((struct listed *)runtime);
}

static void close_list(struct runtime *runtime)
{
	struct listed *listed = (struct listed *)runtime;
	if (listed->read)
		close_descriptor(&listed->file.fd);
	map_deinit(&listed->file.entry_by_index);
	sites_deinit(&listed->sites);
	entries_deinit(&listed->entries);
}

#define LISTED_OPS                                                                          \
	.name = "JIT", .size = sizeof(struct listed), .does_without_memory = true,          \
	.does_without_library = true, .update = update, .locate = locate, .finish = finish, \
	.close = close_list

const struct runtime_ops perf_map_ops = {LISTED_OPS, .yielding = YIELDS_TO_ALL};
const struct runtime_ops jitdump_ops = {LISTED_OPS, .yielding = YIELDS_TO_SCRIPTS,
					.recognises = is_jitdump};
const struct runtime_ops jit_api_ops = {LISTED_OPS, .is_beside_others = true};
