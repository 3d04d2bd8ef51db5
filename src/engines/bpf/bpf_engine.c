#include "engines/bpf/bpf_engine.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "engines/bpf/program.h"
#include "engines/bpf/sample_ring.h"
#include "engines/bpf/turns.h"
#include "engines/bpf/waits.h"
#include "engines/perf/events.h"
#include "engines/platform/platform.h"
#include "engines/procfs.h"

enum {
	SMALLEST_RING = 16 << 20,
	LARGEST_RING = 256 << 20,
	RING_PER_CPU = 4 << 20,
	DEEPEST_STACKS_PER_RING = 4,
	LOSS_PERIOD =
		90 * NS_PER_MS, /* reading them at each drain would take a tenth of our time */
};

struct bpf_engine {
	struct engine base;
	struct perf_events events;
	struct bpf_programs programs;
	struct sample_ring ring;
	int doorbell;
	uint64_t lost_samples, losses_read_at;
	struct engine_sink filter; /* during a drain */
};

static size_t ring_size_for(size_t cpus, uint64_t stack_limit)
{
	size_t size = SMALLEST_RING;
	while (size < LARGEST_RING &&
	       size < MAX(cpus * RING_PER_CPU, stack_limit * DEEPEST_STACKS_PER_RING))
		size *= 2;
	return size;
}

/* The ring itself polls as readable from its first sample on; this does so only when woken. */
static struct error *make_doorbell(struct bpf_engine *engine)
{
	engine->doorbell = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(engine->doorbell, EPOLL_CTL_ADD, engine->programs.samples,
		      &(struct epoll_event){EPOLLIN | EPOLLET}) < 0)
		return error_remedy(error_os(errno, "cannot watch the BPF buffer"),
				    "raise ulimit -n");
	vector_push(&engine->base.wakeups, engine->doorbell);
	return NULL;
}

static bool has_tracepoints(const struct event_set *events)
{
	for (size_t i = 0; events && i < events->count; i++)
		if (event_is_tracepoint(&events->items[i]))
			return true;
	return false;
}

/* A program on a tracepoint runs on all CPUs, whether or not its event is enabled. */
static struct error *attach_to_events(struct bpf_engine *engine)
{
	struct perf_events *events = &engine->events;
	vector_each(opened, &events->sampled.opened) {
		if (!opened->number)
			continue;
		const struct pmu_event *event = &engine->base.events->items[opened->number - 1];
		bool is_tracepoint = event_is_tracepoint(event);
		uint64_t cookie =
			pack_pair(MIN(event->period, (uint64_t)UINT32_MAX), opened->number) |
			(event->series.flags & SERIES_IS_PRECISE ? COOKIE_IS_PRECISE : 0);
		opened->leads &= !is_tracepoint;
		if (!event->only_leads && (!is_tracepoint || opened->cpu == events->cpus.items[0]))
			TRY(programs_attach_event(&engine->programs, opened->fd, cookie,
						  is_tracepoint));
	}
	return NULL;
}

static struct error *bpf_open(struct engine *base, const struct plan *plan)
{
	struct bpf_engine *engine = (struct bpf_engine *)base;
	struct perf_events *events = &engine->events;
	engine->doorbell = events->pace.alarm = -1;
	size_t ring_size = ring_size_for(sysconf(_SC_NPROCESSORS_ONLN), plan->stack_limit);
	struct sampler_settings settings = {
		.pid_namespace = procfs_pid_namespace(),
		.interval = perf_allowed_interval(plan->interval),
		.stack_limit = plan->stack_limit,
		.wakeup_size = ring_size / 8,
		.root_pid = base->scope.kind == SCOPE_SYSTEM ? 0 : base->scope.pid,
		.event_count = base->events ? base->events->count : 0,
	};
	waits_fill_settings(&settings, &base->scope);
	TRY(programs_load_sampler(&engine->programs, &settings, ring_size,
				  has_tracepoints(base->events)));
	if (plan->records_waits || plan->records_io)
		TRY(programs_load_hooks(&engine->programs, &settings, plan->records_io));
	TRY(sample_ring_map(&engine->ring, engine->programs.samples, ring_size));
	TRY(make_doorbell(engine));
	TRY(perf_events_init(events, base, plan->interval, false));
	events->features.has_programs = true;
	/* A timer on the CPU also catches a thread that lives for less than the interval. */
	TRY(perf_events_add_cpu_timers(events,
				       perf_timer_attributes(events->features, base->interval)));
	vector_each(timer, &events->timers)
		if (ioctl(*timer, PERF_EVENT_IOC_SET_BPF, engine->programs.on_overflow) < 0)
			return perf_explain_refusal(errno);
	TRY(perf_events_add_cpu_events(events));
	TRY(attach_to_events(engine));
	TRY(turns_watch(&engine->programs, &settings, &events->sampled));
	return perf_events_add_cpu_news(events);
}

static void bpf_set_paused(struct engine *base, bool is_paused)
{
	struct bpf_engine *engine = (struct bpf_engine *)base;
	programs_pause(&engine->programs, is_paused);
	perf_events_set_paused(&engine->events, is_paused);
}

static void bpf_set_recipe(struct engine *base, uint32_t tid, const struct recipe *recipe)
{
	programs_set_recipe(&((struct bpf_engine *)base)->programs, tid, recipe);
}

static void bpf_set_script(struct engine *base, uint32_t pid, const struct script_recipe *recipe)
{
	programs_set_script(&((struct bpf_engine *)base)->programs, pid, recipe);
}

static void take_event(const struct head_part *head, struct snapshot *snapshot)
{
	snapshot->event = head->cookie % EVENT_NUMBERS;
	snapshot->access =
		(struct memory_access){head->address, (uint32_t)head->latency, head->source};
	snapshot->has_earlier_pc = (head->cookie & COOKIE_IS_PRECISE) && !snapshot->kernel_depth &&
				   (int64_t)head->precise_pc > 0;
	if (snapshot->has_earlier_pc)
		snapshot->registers.value[REG_PC] = head->precise_pc;
}

static void deliver_stack(struct bpf_engine *engine, const struct ring_sample *sample)
{
	const struct head_part *head = (const void *)sample->part;
	struct perf_decoder *decoder =
		&perf_feed_source(&engine->events.feed, (int)head->header.cpu, true)->decoder;
	struct snapshot snapshot = {
		.time = head->header.time,
		.pid = head->pid,
		.tid = head->tid,
		.cpu = head->header.cpu,
		.stack = sample->stacks[0],
		.script = sample->script,
	};
	perf_set_kernel_stack(&snapshot, head->kernel_pcs, head->kernel_depth,
			      decoder->kernel_depth_limit);
	snapshot.kernel_cut |= head->kernel_depth >= DEEPEST_KERNEL_STACK;
	snapshot.stack.suspended = sample->stacks[1].bytes.size ? &sample->stacks[1] : NULL;
	platform_take_kernel_registers(&snapshot, head->registers);
	if (head->header.type == PART_SIGHTING) {
		waits_deliver_sighting((const void *)head, &snapshot, &engine->filter);
		return;
	}
	if (head->cookie)
		take_event(head, &snapshot);
	else
		pace_note_tick(
			&engine->events.pace, decoder,
			(struct ticked_thread){head->tid, head->header.time, head->switches});
	snapshot.weight =
		head->thinning *
		(head->cookie ? head->period : perf_weigh_tick(decoder, head->header.time));
	engine->base.losses.thinned_samples += head->thinning - 1;
	engine->filter.snapshot(engine->filter.context, &snapshot);
}

static void deliver(void *context, const struct ring_sample *sample)
{
	struct bpf_engine *engine = context;
	perf_feed_deliver(&engine->events.feed, sample->part->time, &engine->filter);
	if (sample->part->type == PART_SWITCH)
		waits_deliver_switch((const void *)sample->part, &engine->filter);
	else if (sample->part->type == PART_TRANSFER)
		waits_deliver_transfer((const void *)sample->part, &engine->filter);
	else if (sample->part->type == PART_DESCRIPTION)
		script_book_add(&engine->base.scripts,
				&((const struct description_part *)sample->part)->description);
	else
		deliver_stack(engine, sample);
}

static void count_losses(struct bpf_engine *engine, uint64_t now, bool is_final)
{
	struct engine_losses *losses = &engine->base.losses;
	if (perf_events_count_losses(&engine->events, is_final))
		turns_read(&engine->programs, &engine->events);
	if (is_final || now >= engine->losses_read_at + LOSS_PERIOD) {
		engine->losses_read_at = now;
		engine->lost_samples = program_losses(engine->programs.sampler);
		losses->lost_switches = program_losses(engine->programs.hooks);
	}
	/* In place of those of perf's rings, which carry no samples here. */
	losses->lost_samples = engine->lost_samples;
}

static void drain(struct bpf_engine *engine, const struct engine_sink *sink, bool is_final)
{
	epoll_wait(engine->doorbell, &(struct epoll_event){0}, 1, 0);
	engine->filter = perf_events_begin_drain(&engine->events, sink);
	uint64_t horizon = clock_now();
	sample_ring_refresh(&engine->ring);
	perf_feed_refresh(&engine->events.feed);
	if (sample_ring_read(&engine->ring, deliver, engine))
		perf_feed_deliver(&engine->events.feed, horizon, &engine->filter);
	perf_events_vary_pace(&engine->events);
	count_losses(engine, horizon, is_final);
}

static void bpf_drain(struct engine *base, const struct engine_sink *sink)
{
	drain((struct bpf_engine *)base, sink, false);
}

static void bpf_stop(struct engine *base, const struct engine_sink *sink)
{
	bpf_set_paused(base, true);
	drain((struct bpf_engine *)base, sink, true);
}

static void bpf_close(struct engine *base)
{
	struct bpf_engine *engine = (struct bpf_engine *)base;
	perf_events_deinit(&engine->events);
	close_descriptor(&engine->doorbell);
	sample_ring_deinit(&engine->ring);
	programs_deinit(&engine->programs);
}

const struct engine_ops bpf_engine_ops = {
	.name = "bpf",
	.reads_scripts = true,
	.samples_events = true,
	.sees_io = true,
	.switch_detail = DETAIL_WAKERS,
	.size = sizeof(struct bpf_engine),
	.open = bpf_open,
	.set_paused = bpf_set_paused,
	.set_recipe = bpf_set_recipe,
	.set_script = bpf_set_script,
	.drain = bpf_drain,
	.stop = bpf_stop,
	.close = bpf_close,
};
