#include "engines/perf/events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engines/procfs.h"

/* Each pass finds only the threads that were started during the one before. */
enum {
	MOST_ATTACH_PASSES = 8
};

struct error *perf_events_init(struct perf_events *events, struct engine *engine, uint64_t interval,
			       bool has_sample_rings)
{
	*events = (struct perf_events){engine, .sampled.set = engine->events, .pace.alarm = -1,
				       .is_paused = true};
	if (engine->scope.kind == SCOPE_LAUNCH)
		events->members.awaits_exec = engine->scope.pid;
	TRY(perf_list_cpus(&events->cpus));
	TRY(perf_probe_features(events->cpus.items[0], &events->features));
	if (!events->features.kernel_samples)
		engine->kernel_refusal =
			must_format("kernel.perf_event_paranoid is %ld", perf_paranoid_level());
	engine->interval = perf_allowed_interval(interval);
	TRY(perf_feed_open(&events->feed, events->features, &events->cpus, engine->interval,
			   has_sample_rings));
	vector_each(source, &events->feed.sources) {
		vector_push(&engine->wakeups, source->ring.fd);
		source->decoder.events = &events->sampled;
	}
	for (size_t i = 0; engine->events && i < engine->events->count; i++)
		events->features.data_mappings |= engine->events->items[i].detail != DETAIL_NONE;
	return NULL;
}

static void close_from(descriptor_list *list, size_t first)
{
	while (list->count > first)
		close(list->items[--list->count]);
}

void perf_events_deinit(struct perf_events *events)
{
	sampled_events_deinit(&events->sampled);
	close_from(&events->timers, 0);
	close_from(&events->reporters, 0);
	vector_free(&events->timers);
	vector_free(&events->reporters);
	perf_feed_deinit(&events->feed);
	members_deinit(&events->members);
	vector_free(&events->cpus);
	close_descriptor(&events->pace.alarm);
}

/* Returns 0 or an errno value. */
static int add_on_each_cpu(struct perf_events *events, struct perf_event_attr attributes,
			   int target, unsigned long flags)
{
	bool is_news = !attributes.sample_period;
	/* Enabled only once it has a ring. */
	attributes.disabled = 1;
	vector_each(cpu, &events->cpus) {
		int fd = perf_open_event(attributes, target, *cpu, flags);
		if (fd < 0)
			return errno;
		vector_push(is_news ? &events->reporters : &events->timers, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
			  perf_feed_source(&events->feed, *cpu, is_news)->ring.fd) < 0)
			return errno;
		if (is_news || !events->is_paused)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	return 0;
}

static int add_events_on_each_cpu(struct perf_events *events, struct perf_place place)
{
	struct sampled_events *sampled = &events->sampled;
	size_t first = sampled->opened.count;
	vector_each(cpu, &events->cpus) {
		place.cpu = *cpu;
		int code = sampled_events_open(sampled, events->features, events->engine->interval,
					       place);
		if (code)
			return code;
	}
	for (size_t i = first; i < sampled->opened.count; i++) {
		const struct opened_event *opened = &sampled->opened.items[i];
		if (opened->number &&
		    ioctl(opened->fd, PERF_EVENT_IOC_SET_OUTPUT,
			  perf_feed_source(&events->feed, opened->cpu, false)->ring.fd) < 0)
			return errno;
	}
	sampled_events_set_paused(sampled, first, events->is_paused);
	return 0;
}

static int cover_thread(struct perf_events *events, uint32_t tid)
{
	struct perf_event_attr news = perf_news_attributes(events->features);
	struct perf_event_attr timer =
		perf_sample_attributes(events->features, events->engine->interval);
	news.inherit = timer.inherit = 1;
	int code = add_on_each_cpu(events, news, (int)tid, 0)
			   ?: add_on_each_cpu(events, timer, (int)tid, 0);
	code = code
		       ?: add_events_on_each_cpu(
				  events, (struct perf_place){(int)tid, .is_inherited = true});
	return code == ESRCH ? 0 : code;
}

static int cover_process(struct perf_events *events, uint32_t pid)
{
	AUTO(map) struct map covered = {0};
	AUTO_VECTOR id_list tids = {0};
	size_t timers = events->timers.count, reporters = events->reporters.count;
	size_t sampled = events->sampled.opened.count;
	int code = 0;
	for (size_t pass = 0, before = SIZE_MAX;
	     pass < MOST_ATTACH_PASSES && covered.count != before; pass++) {
		before = covered.count;
		procfs_list_threads(pid, &tids);
		vector_each(tid, &tids) {
			if (!code && !map_get(&covered, *tid))
				code = cover_thread(events, *tid);
			map_put(&covered, *tid, true);
		}
	}
	if (code) {
		close_from(&events->timers, timers);
		close_from(&events->reporters, reporters);
		sampled_events_close_from(&events->sampled, sampled);
	}
	return code;
}

struct error *perf_events_cover_threads(struct perf_events *events)
{
	const struct scope *scope = &events->engine->scope;
	events->covers_threads = true;
	events->feed.has_duplicates = scope->kind != SCOPE_LAUNCH;
	/* The processes of a system are covered as they are found. */
	int code = scope->kind == SCOPE_LAUNCH	 ? cover_thread(events, scope->pid)
		   : scope->kind == SCOPE_ATTACH ? cover_process(events, scope->pid)
						 : 0;
	return code ? perf_explain_refusal(code) : NULL;
}

/* Without `attributes`, for the events of the set. */
static struct error *cover_cpus(struct perf_events *events,
				const struct perf_event_attr *attributes)
{
	const char *cgroup = events->engine->scope.cgroup;
	AUTO_CLOSE int folder = cgroup ? open(cgroup, O_DIRECTORY | O_CLOEXEC) : -1;
	unsigned long flags = cgroup ? PERF_FLAG_PID_CGROUP : 0;
	int code = attributes ? add_on_each_cpu(events, *attributes, folder, flags)
			      : add_events_on_each_cpu(events,
						       (struct perf_place){folder, .flags = flags});
	if (cgroup && (code == ENOENT || code == EBADF))
		return error_remedy(error_new("perf events cannot follow the cgroup '%s'", cgroup),
				    "name one in the hierarchy that has the perf_event controller");
	return code ? perf_explain_refusal(code) : NULL;
}

struct error *perf_events_add_cpu_timers(struct perf_events *events,
					 struct perf_event_attr attributes)
{
	/* A cgroup's timers stand still while it is off the CPU, as those of a thread do. */
	if (!events->engine->scope.cgroup) {
		TRY(pace_start(&events->pace, attributes.sample_period));
		vector_push(&events->engine->wakeups, events->pace.alarm);
	}
	return cover_cpus(events, &attributes);
}

struct error *perf_events_add_cpu_events(struct perf_events *events)
{
	return cover_cpus(events, NULL);
}

void perf_events_vary_pace(struct perf_events *events)
{
	if (!pace_is_due(&events->pace))
		return;
	for (size_t i = 0; !events->is_paused && i < events->timers.count; i++)
		pace_visit(&events->pace, events->timers.items[i],
			   &perf_feed_source(&events->feed, events->cpus.items[i], false)->decoder);
	pace_plan_next(&events->pace);
}

struct error *perf_events_add_cpu_news(struct perf_events *events)
{
	events->members.hears_of_outsiders = events->engine->scope.kind != SCOPE_SYSTEM;
	struct perf_event_attr attributes = perf_news_attributes(events->features);
	return cover_cpus(events, &attributes);
}

void perf_events_set_paused(struct perf_events *events, bool is_paused)
{
	events->is_paused = is_paused;
	sampled_events_set_paused(&events->sampled, 0, is_paused);
	vector_each(fd, &events->timers)
		ioctl(*fd, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

/* Returns how many records they had lost. */
static uint64_t close_ended(descriptor_list *list)
{
	size_t kept = 0;
	uint64_t lost = 0;
	vector_each(fd, list) {
		if (perf_has_ended(*fd)) {
			lost += perf_read_count(*fd).lost;
			close(*fd);
		} else {
			list->items[kept++] = *fd;
		}
	}
	list->count = kept;
	return lost;
}

static void cover_newcomers(struct perf_events *events, const id_list *pids)
{
	events->lost_by_closed_timers += close_ended(&events->timers);
	events->lost_by_closed_reporters += close_ended(&events->reporters);
	sampled_events_close_ended(&events->sampled);
	members_keep_only(&events->members, pids);
	uint64_t refused = 0;
	vector_each(pid, pids) {
		struct task_status status;
		if (map_get(&events->members.pids, *pid) || process_is_ours(*pid))
			continue;
		if (!cover_process(events, *pid))
			members_introduce(&events->members, *pid);
		else if (procfs_read_status(*pid, &status) && status.code_size)
			refused++;
	}
	struct engine_losses *losses = &events->engine->losses;
	losses->refused_processes = MAX(losses->refused_processes, refused);
}

struct engine_sink perf_events_begin_drain(struct perf_events *events,
					   const struct engine_sink *sink)
{
	struct engine_sink filter = members_filter(&events->members, sink);
	const struct scope *scope = &events->engine->scope;
	if (scope->kind == SCOPE_LAUNCH || clock_now() < events->next_scan)
		return filter;
	AUTO_VECTOR id_list pids = {0};
	scope_list_processes(scope, &pids);
	if (scope->kind == SCOPE_SYSTEM && events->covers_threads) {
		cover_newcomers(events, &pids);
		events->next_scan = clock_now() + SCOPE_RESCAN_PERIOD;
		return filter;
	}
	vector_each(pid, &pids)
		members_introduce(&events->members, *pid);
	events->next_scan = UINT64_MAX;
	return filter;
}

static uint64_t read_losses(const descriptor_list *list)
{
	uint64_t sum = 0;
	vector_each(fd, list)
		sum += perf_read_count(*fd).lost;
	return sum;
}

bool perf_events_count_losses(struct perf_events *events, bool is_final)
{
	struct engine_losses *losses = &events->engine->losses;
	losses->lost_samples = losses->lost_records = losses->throttled_samples = 0;
	vector_each(source, &events->feed.sources) {
		*(source->is_news ? &losses->lost_records : &losses->lost_samples) +=
			source->decoder.lost;
		losses->throttled_samples += source->decoder.throttled;
	}
	uint64_t lost_of_events = 0;
	bool reads_events = is_final || clock_now() >= events->next_reading;
	if (reads_events) {
		lost_of_events = sampled_events_read(&events->sampled);
		events->next_reading = clock_now() + NS_PER_SECOND;
	}
	/* A ring tells of a loss only with the next record, and the last loss has none. */
	if (is_final) {
		losses->lost_samples = MAX(losses->lost_samples,
					   read_losses(&events->timers) +
						   events->lost_by_closed_timers + lost_of_events);
		losses->lost_records =
			MAX(losses->lost_records,
			    read_losses(&events->reporters) + events->lost_by_closed_reporters);
	}
	return reads_events;
}
