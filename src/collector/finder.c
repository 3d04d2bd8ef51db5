#include "collector/finder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/vfs.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "engines/procfs.h"

enum {
	MOST_LISTED = 20,
	LONGEST_LISTED_COMMAND = 60,
	LONGEST_COMMAND = 4096,
};

const char *describe_process(uint32_t pid, struct arena *arena)
{
	AUTO(buffer) struct buffer words = {0}, command = {0};
	if (!*procfs_read(pid, "cmdline", &words))
		procfs_read_name(pid, &words);
	/* A program that sets its title leaves a run of NULs after it. */
	struct cursor cursor = cursor_over(bytes_of(words.items, words.count + 1));
	for (const char *word; *(word = take_cstr(&cursor)) && command.count < LONGEST_COMMAND;) {
		put_text(&command, command.count ? " " : "");
		put_shell_word(&command, word);
	}
	return arena_copy(arena, buffer_text(&command),
			  MIN(command.count, (size_t)LONGEST_COMMAND));
}

static bool has_live_thread(uint32_t pid)
{
	AUTO_VECTOR id_list tids = {0};
	procfs_list_threads(pid, &tids);
	struct task_status status;
	return tids.count > 1 || (procfs_read_status(pid, &status) && status.state != 'Z');
}

static bool goes_by(uint32_t pid, const char *name)
{
	AUTO(buffer) struct buffer text = {0};
	if (text_equal(procfs_read_name(pid, &text), name))
		return true;
	const char *called = procfs_read(pid, "cmdline", &text);
	return text_equal(called, name) || (*called && text_equal(path_base_name(called), name));
}

static struct error *find_by_name(const char *name, struct arena *arena, uint32_t *found)
{
	AUTO_VECTOR id_list pids = {0};
	AUTO(buffer) struct buffer list = {0};
	procfs_list_processes(&pids);
	size_t count = 0;
	vector_each(pid, &pids) {
		if (process_is_ours(*pid) || !goes_by(*pid, name) || !has_live_thread(*pid))
			continue;
		*found = *pid;
		if (count++ < MOST_LISTED)
			put_format(&list, "%s%u (%.*s)", list.count ? ", " : "", *pid,
				   LONGEST_LISTED_COMMAND, describe_process(*pid, arena));
	}
	if (!count)
		return error_remedy(error_new("no process is named '%s'", name),
				    "find it with 'ps -e', and give its name or --target-pid N");
	return count == 1 ? NULL
			  : error_remedy(error_new("%zu processes are named '%s': %s%s", count,
						   name, buffer_text(&list),
						   count > MOST_LISTED ? ", …" : ""),
					 "choose one with --target-pid N");
}

static struct error *check_process(uint32_t id, pid_t *pid)
{
	struct task_status status;
	if (!procfs_read_status(id, &status) || !has_live_thread(status.pid) ||
	    status.pid == (uint32_t)getpid())
		return error_remedy(
			error_new("there is no running process %u", id),
			"find its pid with 'ps -e', or name it with --target-process NAME");
	AUTO_FREE char *path = must_format("/proc/%u/maps", id);
	AUTO_CLOSE int maps = open(path, O_RDONLY | O_CLOEXEC);
	if (maps < 0 && status.uid != geteuid())
		return error_remedy(error_new("process %u belongs to user %u", id, status.uid),
				    "run attune as that user, or with sudo");
	if (maps < 0)
		return error_remedy(error_os(errno, "cannot look into process %u", id),
				    "it has privileges, or protects itself; run attune with sudo "
				    "(in Docker, add --cap-add SYS_PTRACE)");
	*pid = (pid_t)status.pid;
	return NULL;
}

static bool is_cgroup(const char *path)
{
	struct statfs system;
	AUTO_CLOSE int folder = open(path, O_DIRECTORY | O_CLOEXEC);
	return fstatfs(folder, &system) == 0 &&
	       (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

/* A folder, or a name as /proc/PID/cgroup gives it. */
static struct error *find_cgroup(const char *name, struct arena *arena, const char **folder)
{
	*folder = name;
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	for (const struct mntent *mount;
	     mounts && !is_cgroup(*folder) && (mount = getmntent(mounts));)
		if (text_equal(mount->mnt_type, "cgroup2"))
			*folder = arena_format(arena, "%s/%s", mount->mnt_dir, name);
	if (mounts)
		endmntent(mounts);
	return is_cgroup(*folder)
		       ? NULL
		       : error_remedy(error_new("there is no cgroup '%s'", name),
				      "give its folder under /sys/fs/cgroup, or the path "
				      "that /proc/PID/cgroup shows for one of its processes");
}

struct error *find_scope(const struct plan *plan, struct arena *arena, struct scope *scope)
{
	*scope = (struct scope){plan->scope};
	if (plan->scope == SCOPE_LAUNCH)
		return NULL;
	TRY(procfs_check());
	if (plan->scope == SCOPE_SYSTEM)
		return plan->cgroup ? find_cgroup(plan->cgroup, arena, &scope->cgroup) : NULL;
	uint32_t id = plan->pid;
	if (plan->process_name)
		TRY(find_by_name(plan->process_name, arena, &id));
	return check_process(id, &scope->pid);
}
