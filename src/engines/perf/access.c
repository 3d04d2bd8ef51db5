#include "engines/perf/access.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "engines/procfs.h"

int perf_open_in_group(struct perf_event_attr attributes, int target, int cpu, int leader,
		       unsigned long flags)
{
	/* A group is started and stopped by its leader. */
	attributes.disabled &= leader < 0;
	return (int)syscall(SYS_perf_event_open, &attributes, target, cpu, leader,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_open_event(struct perf_event_attr attributes, int target, int cpu, unsigned long flags)
{
	return perf_open_in_group(attributes, target, cpu, -1, flags);
}

bool perf_has_ended(int fd)
{
	struct pollfd event = {fd};
	return poll(&event, 1, 0) > 0 && (event.revents & POLLHUP);
}

struct perf_count perf_read_count(int fd)
{
	struct perf_count count = {0};
	return read(fd, &count, sizeof(count)) > 0 ? count : (struct perf_count){0};
}

long perf_paranoid_level(void)
{
	return procfs_kernel_setting("perf_event_paranoid", 2);
}

struct error *perf_explain_refusal(int code)
{
	long paranoid = perf_paranoid_level();
	if (code == EACCES && paranoid > 2)
		return error_remedy(
			error_new(
				"perf_event_open is refused, as kernel.perf_event_paranoid is %ld",
				paranoid),
			"run attune with sudo, or allow profiling with: sudo sysctl "
			"kernel.perf_event_paranoid=1");
	struct error *error = error_os(code, "perf_event_open is refused");
	if (code == EMFILE)
		return error_remedy(error, "it takes two files for each thread and CPU; raise the "
					   "limit: ulimit -n");
	if (code == EACCES || code == EPERM || code == ENOSYS)
		return error_remedy(error, "a sandbox or security policy forbids the call; in "
					   "Docker, add --cap-add PERFMON");
	return error_remedy(error, "use Linux 4.1 or later, built with CONFIG_PERF_EVENTS");
}

struct error *perf_list_cpus(cpu_list *cpus)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	AUTO(buffer) struct buffer line = {0};
	cpu_set_t online;
	cpu_set_parse(file_first_line(path, &line), &online);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &online))
			vector_push(cpus, cpu);
	return cpus->count ? NULL
			   : error_remedy(error_new("cannot read %s", path), "mount sysfs on /sys");
}

static int try_event(struct perf_features features, int target, int cpu)
{
	struct perf_event_attr attributes = perf_news_attributes(features);
	attributes.disabled = 1;
	AUTO_CLOSE int fd = perf_open_event(attributes, target, cpu, 0);
	return fd < 0 ? errno : 0;
}

/* Asks for everything, and gives up one thing at a time. */
struct error *perf_probe_features(int cpu, struct perf_features *features)
{
	*features = (struct perf_features){true, true, true};
	for (int code; (code = try_event(*features, 0, cpu));) {
		if (code == EINVAL && features->lost_count)
			features->lost_count = false;
		else if (code == EINVAL && features->build_ids)
			features->build_ids = false;
		else if ((code == EACCES || code == EPERM) && features->kernel_samples)
			features->kernel_samples = false;
		else
			return perf_explain_refusal(code);
	}
	return NULL;
}

bool perf_may_watch_cpus(struct perf_features features, int cpu)
{
	return try_event(features, -1, cpu) == 0;
}

uint64_t perf_allowed_interval(uint64_t wanted)
{
	uint64_t highest_rate =
		MAX(procfs_kernel_setting("perf_event_max_sample_rate", 100000), 1L);
	return MAX(wanted, NS_PER_SECOND / highest_rate * 5 / 4);
}
