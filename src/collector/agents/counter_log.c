#include "collector/agents/counter_log.h"

#include <ctype.h>
#include <math.h>

#include "base/clock.h"
#include "collector/agents/numbers.h"

enum {
	MOST_COUNTERS = 256
};

/* Keys are plain words. A second counter of one name, as in another process, gets a number. */
static series_id declare(const struct guest *guest, const char *name)
{
	struct guest_house *house = guest->house;
	AUTO(buffer) struct buffer key = {0};
	put_text(&key, "counter_");
	for (const char *letter = name; *letter; letter++)
		put_u8(&key, isalnum((uint8_t)*letter) ? tolower(*letter) : '_');
	size_t size = key.count;
	for (unsigned number = 2; interner_find(&house->counter_keys, buffer_bytes(&key));
	     number++) {
		key.count = size;
		put_format(&key, "_%u", number);
	}
	interner_add(&house->counter_keys, buffer_bytes(&key), NULL);
	AUTO_FREE char *title =
		key.count > size ? must_format("%s (%u)", name, guest->pid) : must_strdup(name);
	struct series series = {0,     EVENT_COUNTER,	buffer_text(&key),
				title, UNIT_OF_PROGRAM, SERIES_IS_REAL};
	journal_send_series(&house->recorder->journal, &series);
	return series.id;
}

static void write_reading(const struct guest *guest, const struct logged_counter *counter,
			  uint64_t time, double level)
{
	struct event event = {time, .series = counter->series, .thread = counter->thread};
	memcpy(&event.value, &level, sizeof(level));
	journal_write_event(&guest->house->recorder->journal, event);
}

static void settle(const struct guest *guest, struct logged_counter *counter)
{
	if (counter->is_unwritten && counter->peak > counter->level)
		write_reading(guest, counter, counter->peak_time, counter->peak);
	if (counter->is_unwritten)
		write_reading(guest, counter, counter->time, counter->level);
	counter->is_unwritten = false;
}

void counter_log_add(struct counter_log *log, struct guest *guest, struct news *news)
{
	uint64_t time = take_u64(&news->words);
	uint32_t name = take_u32(&news->words), type = take_u32(&news->words);
	double number = number_as_real(type, take_u64(&news->words));
	if (!map_get(&log->index_by_name, name) && guest_name(guest, name) &&
	    guest->house->counter_keys.keys.count < MOST_COUNTERS) {
		vector_push(&log->counters,
			    (struct logged_counter){declare(guest, guest_name(guest, name)),
						    guest->threads.items[news->thread].id});
		map_put(&log->index_by_name, name, log->counters.count);
	}
	if (!map_get(&log->index_by_name, name) || !isfinite(number)) {
		guest->house->losses[LOSS_OF_ANNOTATIONS]++;
		return;
	}
	struct logged_counter *counter =
		&log->counters.items[map_get(&log->index_by_name, name) - 1];
	if (time >= counter->due) {
		settle(guest, counter);
		counter->due = time + NS_PER_MS;
	}
	counter->level = type == NUMBER_STEP ? counter->level + number : number;
	counter->time = MAX(time, counter->time + 1);
	if (!counter->is_unwritten || counter->level > counter->peak) {
		counter->peak = counter->level;
		counter->peak_time = counter->time;
	}
	counter->is_unwritten = true;
}

void counter_log_flush(struct counter_log *log, const struct guest *guest)
{
	vector_each(counter, &log->counters)
		settle(guest, counter);
}

void counter_log_deinit(struct counter_log *log)
{
	vector_free(&log->counters);
	map_deinit(&log->index_by_name);
}
