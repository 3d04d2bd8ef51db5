#include "engines/prober.h"

#include <sys/syscall.h>

#include "base/clock.h"
#include "engines/memory.h"

enum {
	LINE_SIZE = 256
};

static const char *read_line(int fd, char line[LINE_SIZE])
{
	ssize_t size = pread(fd, line, LINE_SIZE - 1, 0);
	line[MAX(size, 0)] = 0;
	return line;
}

/* glibc keeps this list beside the thread pointer, which only a tracer can read. */
static uint64_t near_thread_pointer(uint32_t tid)
{
	uint64_t head = 0;
	syscall(SYS_get_robust_list, tid, &head, &(size_t){0});
	return head;
}

void wait_site_read_futex(struct wait_site *site, uint32_t tid)
{
	memset(site->futex_words, 0, sizeof(site->futex_words));
	if (wait_site_is_on_futex(site))
		memory_read(tid, site->arguments[0], site->futex_words, sizeof(site->futex_words));
}

static void copy_stack(struct prober *prober, struct call_place place, uint64_t thread_pointer,
		       uint64_t first_sp, struct snapshot *snapshot)
{
	const struct wait_site *site = &prober->site;
	if (!site->has_user_code)
		return;
	platform_take_blocked_registers(
		snapshot, place,
		&(struct system_call){site->call, 0, {site->arguments[0]}, site->is_32_bit});
	stack_copier_fill(&prober->copier, thread_pointer, main_stack_end_of(first_sp), snapshot);
}

/* The slow steps come first, since a wait that ends between the two readings of counts is missed.
 */
enum probe_outcome prober_look(struct prober *prober, uint32_t pid, uint32_t tid,
			       struct probe *probe)
{
	char line[LINE_SIZE];
	AUTO_CLOSE int counts = procfs_open(tid, "schedstat"), call = procfs_open(tid, "syscall");
	struct task_stat stat = procfs_read_stat(tid);
	uint64_t thread_pointer = near_thread_pointer(tid);
	struct call_place place;
	struct wait_site *site = &prober->site;
	*site = (struct wait_site){.is_stopped = stat.state == 'T' || stat.state == 't'};
	*probe = (struct probe){{{.pid = pid, .tid = tid, .cpu = stat.cpu}, site},
				procfs_parse_run_counts(read_line(counts, line))};
	if (!stat.state || strchr("ZX", stat.state))
		return PROBE_GONE;
	read_line(call, line);
	probe->sighting.snapshot.time = clock_now();
	if (!*line && (stat.state == 'R' || !procfs_read_stat(tid).state))
		return PROBE_NOT_BLOCKED;
	if (!*line) {
		prober->refusals++;
		return PROBE_REFUSED;
	}
	if (!procfs_parse_call(line, site, &place))
		return PROBE_NOT_BLOCKED;
	copy_stack(prober, place, thread_pointer, stat.first_sp, &probe->sighting.snapshot);
	wait_site_read_futex(site, tid);
	if (wait_site_is_on_futex(site))
		recipe_book_follow(prober->recipes, tid, &probe->sighting.readings);
	if (procfs_parse_run_counts(read_line(counts, line)).slices != probe->counts.slices)
		return PROBE_NOT_BLOCKED;
	if (call_sync_kind(site->call, site->is_32_bit) == SYNC_FILE)
		descriptor_describe(&prober->descriptors, tid, site);
	return PROBE_SIGHTED;
}

void prober_deinit(struct prober *prober)
{
	stack_copier_deinit(&prober->copier);
	descriptor_names_deinit(&prober->descriptors);
}
