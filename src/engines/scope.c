#include "engines/scope.h"

#include <dirent.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "engines/procfs.h"

enum {
	DEEPEST_CGROUP = 64,
	LONGEST_PROCESS_LIST = 64 << 20
};

/* Takes over `fd`. A process of another PID namespace is listed as 0. */
static void add_cgroup(int fd, int depth, id_list *pids)
{
	DIR *folder = fdopendir(fd);
	if (!folder) {
		close_descriptor(&fd);
		return;
	}
	AUTO(buffer) struct buffer list = {0};
	AUTO_CLOSE int file = openat(fd, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	file_read_all(file, LONGEST_PROCESS_LIST, &list);
	char *rest = (char *)buffer_text(&list);
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (strtoul(line, NULL, 10))
			vector_push(pids, strtoul(line, NULL, 10));
	for (const struct dirent *entry; depth < DEEPEST_CGROUP && (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") &&
		    !text_equal(entry->d_name, ".."))
			add_cgroup(openat(fd, entry->d_name, O_DIRECTORY | O_CLOEXEC), depth + 1,
				   pids);
	closedir(folder);
}

void scope_list_processes(const struct scope *scope, id_list *pids)
{
	pids->count = 0;
	if (scope->kind != SCOPE_SYSTEM)
		vector_push(pids, scope->pid);
	else if (scope->cgroup)
		add_cgroup(open(scope->cgroup, O_DIRECTORY | O_CLOEXEC), 0, pids);
	else
		procfs_list_processes(pids);
}

bool process_is_ours(uint32_t pid)
{
	return (pid_t)pid == getpid() || (pid_t)pid == getppid();
}
