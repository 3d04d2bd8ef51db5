#include "engines/perf/perf_engine.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "engines/perf/attributes.h"
#include "engines/perf/decode.h"
#include "engines/perf/ring.h"

/* A sample takes 64 KiB of a ring however small its stack, so 16 MiB last a quarter second. */
enum {
	LARGEST_SAMPLE_RING = 16 << 20,
	SMALLEST_SAMPLE_RING = 128 << 10,
	ALL_SAMPLE_RINGS = 256 << 20,
	SAMPLE_TO_NEWS_RATIO = 16,
	SMALLEST_NEWS_RING = 64 << 10,
};

struct source {
	struct perf_ring ring;
	struct perf_decoder decoder;
	bool is_news;
	struct bytes next;
	uint64_t next_time;
};

struct perf_engine {
	struct engine base;
	struct perf_features features;
	VECTOR(struct source) sources;
};

typedef VECTOR(int) cpu_list;

static long read_sysctl(const char *name, long fallback)
{
	AUTO_FREE char *path = must_format("/proc/sys/kernel/%s", name);
	AUTO(buffer) struct buffer line = {0};
	const char *text = file_first_line(path, &line);
	return *text ? strtol(text, NULL, 10) : fallback;
}

/* The file reads like "0-3,8". */
static struct error *list_online_cpus(cpu_list *cpus)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	AUTO(buffer) struct buffer line = {0};
	char *rest = (char *)file_first_line(path, &line);
	for (char *span; (span = strsep(&rest, ",")) && *span;) {
		long first = strtol(span, &span, 10);
		long last = *span == '-' ? strtol(span + 1, NULL, 10) : first;
		for (long cpu = first; cpu <= last; cpu++)
			vector_push(cpus, (int)cpu);
	}
	return cpus->count ? NULL
			   : error_remedy(error_new("cannot read %s", path), "mount sysfs on /sys");
}

static int open_event(struct perf_event_attr attributes, pid_t pid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct error *explain_refusal(int code)
{
	struct error *error =
		error_os(code, "the kernel refused to sample the program (perf_event_open)");
	long paranoid = read_sysctl("perf_event_paranoid", 2);
	if (code == EMFILE)
		return error_remedy(error, "raise the limit on open files: ulimit -n");
	if ((code == EACCES || code == EPERM) && paranoid > 2)
		return error_remedy(
			error,
			"kernel.perf_event_paranoid is %ld; run attune with sudo, or allow "
			"profiling with: sudo sysctl kernel.perf_event_paranoid=1",
			paranoid);
	if (code == EACCES || code == EPERM || code == ENOSYS)
		return error_remedy(error, "a sandbox or security policy forbids the call; in "
					   "Docker, add --cap-add PERFMON");
	return error_remedy(error,
			    "attune needs Linux 4.1 or later, built with CONFIG_PERF_EVENTS");
}

/* Asks for everything, and gives up one thing at a time. */
static struct error *probe_features(struct perf_engine *engine, pid_t pid, int cpu)
{
	struct perf_features *features = &engine->features;
	*features = (struct perf_features){true, true, true};
	for (;;) {
		AUTO_CLOSE int fd = open_event(perf_news_attributes(*features), pid, cpu);
		if (fd >= 0)
			break;
		if (errno == EINVAL && features->lost_count)
			features->lost_count = false;
		else if (errno == EINVAL && features->build_ids)
			features->build_ids = false;
		else if ((errno == EACCES || errno == EPERM) && features->kernel_samples)
			features->kernel_samples = false;
		else
			return explain_refusal(errno);
	}
	if (!features->kernel_samples)
		engine->base.kernel_refusal = must_format("kernel.perf_event_paranoid is %ld",
							  read_sysctl("perf_event_paranoid", 2));
	return NULL;
}

static void close_sources(struct perf_engine *engine)
{
	vector_each(source, &engine->sources)
		perf_ring_deinit(&source->ring);
	vector_free(&engine->sources);
}

/* Leaves in `map_failure` the errno value of a ring that could not be had. */
static struct error *open_sources(struct perf_engine *engine, pid_t pid, const cpu_list *cpus,
				  size_t ring_size, int *map_failure)
{
	struct perf_decoder decoder = {engine->base.interval,
				       read_sysctl("perf_event_max_stack", PERF_MAX_STACK_DEPTH)};
	size_t news_size = MAX(ring_size / SAMPLE_TO_NEWS_RATIO, (size_t)SMALLEST_NEWS_RING);
	*map_failure = 0;
	for (size_t i = 0; i < 2 * cpus->count && !*map_failure; i++) {
		bool is_news = i % 2;
		int fd = open_event(is_news ? perf_news_attributes(engine->features)
					    : perf_sample_attributes(engine->features,
								     decoder.interval, ring_size),
				    pid, cpus->items[i / 2]);
		if (fd < 0)
			return explain_refusal(errno);
		struct source *source = vector_push(
			&engine->sources, (struct source){.decoder = decoder, .is_news = is_news});
		*map_failure = perf_ring_map(&source->ring, fd, is_news ? news_size : ring_size);
	}
	return NULL;
}

static struct error *start(struct perf_engine *engine, pid_t pid)
{
	AUTO_VECTOR cpu_list cpus = {0};
	TRY(list_online_cpus(&cpus));
	TRY(probe_features(engine, pid, cpus.items[0]));
	int map_failure = ENOMEM;
	for (size_t size = LARGEST_SAMPLE_RING; size >= SMALLEST_SAMPLE_RING && map_failure;
	     size /= 2) {
		close_sources(engine);
		if (size * cpus.count <= ALL_SAMPLE_RINGS)
			TRY(open_sources(engine, pid, &cpus, size, &map_failure));
	}
	if (map_failure)
		return error_remedy(
			error_os(map_failure, "cannot lock memory for the sample buffers"),
			"raise the limit (ulimit -l), or wait for your other profilers to end");
	vector_each(source, &engine->sources)
		vector_push(&engine->base.wakeups, source->ring.fd);
	return NULL;
}

static void perf_close(struct engine *base)
{
	close_sources((struct perf_engine *)base);
	vector_free(&base->wakeups);
	free(base->kernel_refusal);
	free(base);
}

static struct error *perf_open(const struct plan *plan, pid_t pid, struct engine **opened)
{
	struct perf_engine *engine = must_calloc(1, sizeof(*engine));
	engine->base.ops = &perf_engine_ops;
	/* Stay a fifth below the rate at which the kernel starts to throttle. */
	uint64_t highest_rate = MAX(read_sysctl("perf_event_max_sample_rate", 100000), 1L);
	engine->base.interval = MAX(plan->interval, NS_PER_SECOND / highest_rate * 5 / 4);
	struct error *error = start(engine, pid);
	if (error)
		perf_close(&engine->base);
	else
		*opened = &engine->base;
	return error;
}

static void look_ahead(struct source *source)
{
	source->next = perf_ring_peek(&source->ring);
	source->next_time = source->next.size ? perf_record_time(source->next) : UINT64_MAX;
}

static void sum_losses(struct perf_engine *engine)
{
	struct engine_losses losses = {0};
	vector_each(source, &engine->sources) {
		*(source->is_news ? &losses.lost_records : &losses.lost_samples) +=
			source->decoder.lost;
		losses.throttled_samples += source->decoder.throttled;
	}
	engine->base.losses = losses;
}

static void perf_drain(struct engine *base, const struct engine_sink *sink)
{
	struct perf_engine *engine = (struct perf_engine *)base;
	/*
	 * What a record depends on was written before it was. So once the rings have been looked
	 * at, every record older than this instant has all that it needs in view, on whichever CPU.
	 */
	uint64_t horizon = clock_now();
	vector_each(source, &engine->sources) {
		perf_ring_refresh(&source->ring);
		look_ahead(source);
	}
	for (;;) {
		struct source *oldest = NULL;
		vector_each(source, &engine->sources)
			if (source->next_time <= horizon &&
			    (!oldest || source->next_time < oldest->next_time))
				oldest = source;
		if (!oldest)
			break;
		perf_decode(&oldest->decoder, oldest->next, sink);
		perf_ring_release(&oldest->ring, oldest->next);
		look_ahead(oldest);
	}
	sum_losses(engine);
}

static void perf_stop(struct engine *base, const struct engine_sink *sink)
{
	struct perf_engine *engine = (struct perf_engine *)base;
	vector_each(source, &engine->sources)
		ioctl(source->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	perf_drain(base, sink);
	vector_each(source, &engine->sources) {
		struct {
			uint64_t count, lost;
		} totals = {0};
		if (read(source->ring.fd, &totals, sizeof(totals)) < 0)
			continue;
		base->cpu_time += totals.count;
		/* A ring tells of a loss only with the next record, and the last loss has none. */
		source->decoder.lost = MAX(source->decoder.lost, totals.lost);
	}
	sum_losses(engine);
}

const struct engine_ops perf_engine_ops = {"perf", perf_open, perf_drain, perf_stop, perf_close};
