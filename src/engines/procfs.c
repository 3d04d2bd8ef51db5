#include "engines/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/proc_stat.h"
#include "base/text.h"

enum {
	LARGEST_FILE = 64 << 20
};

struct error *procfs_check(void)
{
	char self[16] = "";
	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return NULL;
	return error_remedy(error_new("/proc does not show this PID namespace"),
			    "mount a proc of its own, as unshare --mount-proc does");
}

long procfs_kernel_setting(const char *name, long fallback)
{
	AUTO_FREE char *path = must_format("/proc/sys/kernel/%s", name);
	AUTO(buffer) struct buffer line = {0};
	const char *text = file_first_line(path, &line);
	return *text ? strtol(text, NULL, 10) : fallback;
}

uint64_t procfs_pid_namespace(void)
{
	struct stat status;
	return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

static void list_ids(const char *path, id_list *ids)
{
	ids->count = 0;
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		uint32_t id = strtoul(entry->d_name, NULL, 10);
		if (id)
			vector_push(ids, id);
	}
	closedir(folder);
}

void procfs_list_processes(id_list *pids)
{
	list_ids("/proc", pids);
}

void procfs_list_threads(uint32_t pid, id_list *tids)
{
	AUTO_FREE char *path = must_format("/proc/%u/task", pid);
	list_ids(path, tids);
}

int procfs_open(uint32_t tid, const char *file)
{
	AUTO_FREE char *path = must_format("/proc/%u/task/%u/%s", tid, tid, file);
	return open(path, O_RDONLY | O_CLOEXEC);
}

const char *procfs_read(uint32_t tid, const char *file, struct buffer *contents)
{
	AUTO_CLOSE int fd = procfs_open(tid, file);
	contents->count = 0;
	if (fd < 0 || !file_read_all(fd, LARGEST_FILE, contents))
		contents->count = 0;
	return buffer_text(contents);
}

const char *procfs_read_name(uint32_t tid, struct buffer *name)
{
	procfs_read(tid, "comm", name);
	name->count -= name->count > 0;
	return buffer_text(name);
}

/* The kernel escapes a newline in the task's name, so no name can pose as a field. */
static const char *field(const char *status, const char *label)
{
	const char *found = strstr(status, label);
	return found ? found + strlen(label) : "";
}

static uint64_t number_field(const char *status, const char *label)
{
	return strtoull(field(status, label), NULL, 10);
}

static uint64_t signals_field(const char *status, const char *label)
{
	return strtoull(field(status, label), NULL, 16);
}

bool procfs_read_status(uint32_t tid, struct task_status *status)
{
	AUTO(buffer) struct buffer contents = {0};
	const char *text = procfs_read(tid, "status", &contents);
	*status = (struct task_status){
		.state = *field(text, "\nState:\t"),
		.pid = number_field(text, "\nTgid:"),
		.parent_pid = number_field(text, "\nPPid:"),
		.tracer = number_field(text, "\nTracerPid:"),
		.uid = number_field(text, "\nUid:"),
		.code_size = (number_field(text, "\nVmExe:") + number_field(text, "\nVmLib:"))
			     << 10,
		.preemptions = number_field(text, "\nnonvoluntary_ctxt_switches:"),
		.blockings = number_field(text, "\nvoluntary_ctxt_switches:"),
		.has_signal =
			(signals_field(text, "\nSigPnd:") | signals_field(text, "\nShdPnd:")) &
			~signals_field(text, "\nSigBlk:"),
	};
	for (char *id = (char *)field(text, "\nNSpid:"); *id == '\t';)
		status->own_tid = strtoul(id, &id, 10);
	const char *name = field(text, "Name:\t");
	memcpy(status->name, name, MIN(strcspn(name, "\n"), sizeof(status->name) - 1));
	return status->pid != 0;
}

struct run_counts procfs_parse_run_counts(const char *schedstat)
{
	char *rest;
	struct run_counts counts = {.cpu_time = strtoull(schedstat, &rest, 10)};
	counts.delay = strtoull(rest, &rest, 10);
	counts.slices = strtoull(rest, NULL, 10);
	return counts;
}

bool procfs_read_run_counts(uint32_t tid, struct run_counts *counts)
{
	AUTO(buffer) struct buffer contents = {0};
	const char *text = procfs_read(tid, "schedstat", &contents);
	if (*text)
		*counts = procfs_parse_run_counts(text);
	return *text;
}

/* "NUMBER ARGUMENT... SP PC", or "-1 SP PC" outside a call, or "running". */
bool procfs_parse_call(const char *line, struct wait_site *site, struct call_place *place)
{
	char *rest;
	site->call = (int32_t)strtol(line, &rest, 10);
	if (rest == line)
		return false;
	for (size_t i = 0; i < CALL_ARGUMENT_COUNT && site->call >= 0; i++) {
		uint64_t argument = strtoull(rest, &rest, 16);
		if (i < ARRAY_SIZE(site->arguments))
			site->arguments[i] = argument;
	}
	place->sp = strtoull(rest, &rest, 16);
	place->pc = strtoull(rest, &rest, 16);
	site->has_user_code = place->pc != 0;
	site->is_32_bit = site->has_user_code && (place->sp | place->pc) <= UINT32_MAX;
	return true;
}

struct task_stat procfs_read_stat(uint32_t tid)
{
	AUTO(buffer) struct buffer contents = {0};
	struct proc_stat stat = proc_stat_parse(procfs_read(tid, "stat", &contents));
	return (struct task_stat){stat.state, stat.numbers[STAT_CPU], stat.numbers[STAT_FIRST_SP]};
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH. Returns whether it is executable. */
static bool parse_mapping(char *line, struct mapping_news *news)
{
	char *fields[5];
	array_each(word, fields)
		*word = strsep(&line, " ") ?: "";
	char *separator;
	news->start.v = strtoull(fields[0], &separator, 16);
	news->size = strtoull(separator + (*separator != 0), NULL, 16) - news->start.v;
	news->file_offset = strtoull(fields[2], NULL, 16);
	uint32_t major = strtoul(fields[3], &separator, 16);
	news->device = pack_pair(strtoul(separator + (*separator != 0), NULL, 16), major);
	news->inode = strtoull(fields[4], NULL, 10);
	news->path = line ? line + strspn(line, " ") : "";
	return strchr(fields[1], 'x') != NULL;
}

uint64_t procfs_report_mappings(uint32_t pid, uint32_t tid, const struct engine_sink *sink)
{
	AUTO(buffer) struct buffer contents = {0};
	char *rest = (char *)procfs_read(tid, "maps", &contents);
	uint64_t stack_end = contents.count > 0;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mapping_news news = {.pid = pid, .tid = tid};
		if (parse_mapping(line, &news))
			sink->mapping(sink->context, &news);
		if (text_equal(news.path, "[stack]"))
			stack_end = news.start.v + news.size;
	}
	return stack_end;
}

void procfs_visit_mappings(uint32_t pid,
			   void (*visit)(void *context, const struct mapping_news *news),
			   void *context)
{
	AUTO(buffer) struct buffer contents = {0};
	char *rest = (char *)procfs_read(pid, "maps", &contents);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mapping_news news = {.pid = pid, .tid = pid};
		news.is_of_data = !parse_mapping(line, &news);
		visit(context, &news);
	}
}

void procfs_report_process(uint32_t pid, const struct engine_sink *sink)
{
	struct task_status status;
	if (!procfs_read_status(pid, &status))
		return;
	AUTO_VECTOR id_list tids = {0};
	AUTO(buffer) struct buffer name = {0};
	procfs_list_threads(pid, &tids);
	vector_each(tid, &tids)
		sink->task(sink->context,
			   &(struct task_news){TASK_FOUND, clock_now(), pid, *tid,
					       status.parent_pid,
					       .name = procfs_read_name(*tid, &name)});
	/* A first thread that has ended shows no mappings. */
	vector_each(tid, &tids)
		if (procfs_report_mappings(pid, *tid, sink))
			break;
}
