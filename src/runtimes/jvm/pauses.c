#include "runtimes/jvm/pauses.h"

#include "base/clock.h"
#include "base/text.h"

enum {
	MOST_COLLECTORS = 8,
	LARGEST_SPREAD = 64 << 10,
	MOST_UNSEEN_PAUSES = 10000,
	CLOSE_PAUSES = 80 * NS_PER_MS, /* two such might fall between the readings of a calm JVM */
};

static uint64_t address_of(const struct counters *counters, int collector, const char *what)
{
	AUTO_FREE char *name = must_format("sun.gc.collector.%d.%s", collector, what);
	return counter_address(counters, name);
}

/* In one read, as they lie close together. */
static void read_all_counts(struct pauses *pauses)
{
	uint64_t start = UINT64_MAX, end = 0;
	vector_each(source, &pauses->sources) {
		start = MIN(start, source->addresses.count);
		end = MAX(end, source->addresses.last_end + sizeof(uint64_t));
	}
	pauses->read_from = start;
	if (start < end)
		remote_read_some(pauses->counters->vm->memory, start,
				 MIN(end - start, (uint64_t)LARGEST_SPREAD), &pauses->read);
}

static struct pause_counts counts_of(const struct pauses *pauses, const struct pause_source *source)
{
#define COUNT(member)                        \
	field_in(                            \
		buffer_bytes(&pauses->read), \
		(struct vm_field){source->addresses.member - pauses->read_from, sizeof(uint64_t)})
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
		struct pause_source *added = vector_push(&pauses->sources, source);
		read_all_counts(pauses);
		added->told = counts_of(pauses, added);
		added->told.count -= added->told.last_start > added->told.last_end;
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
	if (others || counts.last_end - source->told.last_end < CLOSE_PAUSES)
		vm->stirred_at = vm->now;
	source->told = counts;
}

void pauses_report(struct pauses *pauses)
{
	struct vm *vm = pauses->counters->vm;
	if (pauses->counters_seen != pauses->counters->addresses.count)
		find_sources(pauses);
	read_all_counts(pauses);
	vector_each(source, &pauses->sources) {
		struct pause_counts counts = counts_of(pauses, source);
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
	buffer_deinit(&pauses->read);
}
