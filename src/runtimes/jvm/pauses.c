#include "runtimes/jvm/pauses.h"

#include "base/clock.h"
#include "base/text.h"

enum {
	MOST_COLLECTORS = 8,
	LARGEST_SPREAD = 4096,
	MOST_UNSEEN_PAUSES = 10000
};

static uint64_t address_of(const struct counters *counters, int collector, const char *what)
{
	AUTO_FREE char *name = must_format("sun.gc.collector.%d.%s", collector, what);
	return counter_address(counters, name);
}

/* In one read, as they lie side by side. */
static struct pause_counts read_counts(struct vm *vm, const struct pause_source *source)
{
	const struct pause_counts *at = &source->addresses;
	AUTO(buffer) struct buffer buffer = {0};
	struct bytes bytes = remote_read_some(
		vm->memory, at->count,
		MIN(at->last_end + sizeof(uint64_t) - at->count, (uint64_t)LARGEST_SPREAD),
		&buffer);
#define COUNT(member) field_in(bytes, (struct vm_field){at->member - at->count, sizeof(uint64_t)})
	return (struct pause_counts){COUNT(count), COUNT(total), COUNT(last_start),
				     COUNT(last_end)};
#undef COUNT
}

/* A stripped JVM has only the time of day of its start, in milliseconds. */
static uint64_t estimate_origin(const struct counters *counters)
{
	struct timespec day;
	clock_gettime(CLOCK_REALTIME, &day);
	uint64_t start = counter_value(counters, "sun.rt.createVmBeginTime") * NS_PER_MS;
	return start ? clock_now() - (timespec_ns(day) - start) : 0;
}

static void find_origin(struct pauses *pauses)
{
	struct vm *vm = pauses->counters->vm;
	pauses->origin = remote_word(vm->memory, vm_symbol(&vm->symbols, SYMBOL_OF_CLOCK_ORIGIN));
	pauses->is_origin_estimated = !pauses->origin;
	pauses->origin = pauses->origin ?: estimate_origin(pauses->counters);
}

/* Some collectors are set up late. */
static void find_sources(struct pauses *pauses)
{
	const struct counters *counters = pauses->counters;
	struct vm *vm = counters->vm;
	pauses->counters_seen = counters->addresses.count;
	AUTO(buffer) struct buffer text = {0};
	for (int i = 0; i < MOST_COLLECTORS; i++) {
		if ((pauses->collectors_seen >> i & 1) || !address_of(counters, i, "lastExitTime"))
			continue;
		pauses->collectors_seen |= 1 << i;
		const char *name = remote_text(vm->memory, address_of(counters, i, "name"), &text);
		/* That one counts the phases in which the program runs on. */
		if (text_equal(name, "Shenandoah partial"))
			continue;
		struct pause_source source = {arena_strdup(&vm->arena, name),
					      {address_of(counters, i, "invocations"),
					       address_of(counters, i, "time"),
					       address_of(counters, i, "lastEntryTime"),
					       address_of(counters, i, "lastExitTime")},
					      .told_until = vm->now};
		source.told = read_counts(vm, &source);
		source.told.count -= source.told.last_start > source.told.last_end;
		vector_push(&pauses->sources, source);
	}
}

/* Only the last has its own times. The others share the rest of the total, and the time before it.
 */
static void report(struct pauses *pauses, struct pause_source *source, struct pause_counts counts)
{
	struct vm *vm = pauses->counters->vm;
	const struct runtime_host *host = &vm->runtime->host;
	uint64_t length = counts.last_end - counts.last_start;
	uint64_t end = MIN(pauses->origin + counts.last_end, clock_now());
	end = MAX(end, source->told_until);
	uint64_t start = end - MIN(length, end);
	uint64_t others = MIN(counts.count - source->told.count - 1, (uint64_t)MOST_UNSEEN_PAUSES);
	uint64_t rest = MAX(counts.total - source->told.total, length) - length;
	uint64_t latest = start - MIN(rest, start), from = MIN(source->told_until, latest);
	for (uint64_t i = 0; i < others; i++)
		host->add_pause(host->context,
				&(struct gc_pause){source->name, from + (start - from) / others * i,
						   rest / others, true});
	host->add_pause(host->context, &(struct gc_pause){source->name, start, length,
							  pauses->is_origin_estimated});
	source->told = counts;
}

void pauses_report(struct pauses *pauses)
{
	struct vm *vm = pauses->counters->vm;
	if (pauses->counters_seen != pauses->counters->addresses.count)
		find_sources(pauses);
	vector_each(source, &pauses->sources) {
		struct pause_counts counts = read_counts(vm, source);
		bool has_news = counts.count > source->told.count;
		/* The count changes first and the total last. */
		bool is_settled = counts.last_end >= counts.last_start &&
				  counts.last_end > source->told.last_end &&
				  counts.total > source->told.total;
		if (has_news && is_settled) {
			if (!pauses->origin)
				find_origin(pauses);
			report(pauses, source, counts);
		}
		if (!has_news || is_settled)
			source->told_until = vm->now;
	}
}

void pauses_deinit(struct pauses *pauses)
{
	vector_free(&pauses->sources);
}
