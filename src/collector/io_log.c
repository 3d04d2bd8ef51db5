#include "collector/io_log.h"

#include <sys/stat.h>

#include "base/clock.h"

enum {
	LONGEST_SUM = 10 * NS_PER_MS,
	MOST_FILES = 1 << 18,
	MOST_REMEMBERED = 1 << 20,
};

void io_log_init(struct io_log *log, struct journal *journal, struct unwinder *unwinder)
{
	*log = (struct io_log){journal, unwinder};
	for (enum journal_series series = JOURNAL_IO_TIME; series <= JOURNAL_WRITTEN_BYTES;
	     series++)
		journal_declare(journal, series);
}

static const char *name_of(const struct wait_site *site)
{
	if (!site->inode)
		return "[no such file]";
	return *site->name	      ? site->name
	       : S_ISFIFO(site->mode) ? "[pipe]"
	       : S_ISSOCK(site->mode) ? "[socket]"
				      : "[no name]";
}

static void remember(struct map *map, uint64_t key, uint64_t value)
{
	if (map->count >= MOST_REMEMBERED)
		map_deinit(map);
	map_put(map, key, value);
}

static subject_id subject_of(struct io_log *log, const struct wait_site *site, bool is_described)
{
	if (!is_described && map_get(&log->subject_by_inode, site->inode))
		return map_get(&log->subject_by_inode, site->inode);
	const char *name = name_of(site);
	if (log->names.keys.count >= MOST_FILES && !interner_find(&log->names, bytes_of_text(name)))
		name = "[further files]";
	bool is_new;
	uint32_t id = interner_add(&log->names, bytes_of_text(name), &is_new);
	if (is_new)
		map_put(&log->subject_by_name, id,
			journal_add_subject(log->journal, (struct subject){0, SUBJECT_FILE, name}));
	remember(&log->subject_by_inode, site->inode, map_get(&log->subject_by_name, id));
	return map_get(&log->subject_by_name, id);
}

/* A call without a stack takes that of the last one like it. */
static stack_id stack_of(struct io_log *log, struct live_thread *thread,
			 const struct sighting *sighting)
{
	uint64_t loose = hash_integer(sighting->site->fingerprint) + thread->record.id;
	uint64_t close = hash_integer(loose ^ sighting->site->inode);
	if (sighting->snapshot.user_state == USER_STATE_UNSEEN) {
		log->estimated_calls += !sighting->transfer.is_second;
		return map_get(&log->stack_by_fingerprint, close)
			       ?: map_get(&log->stack_by_fingerprint, loose)
			       ?: unwinder_unseen_stack(log->unwinder, WALK_UNSEEN_CALL);
	}
	stack_id stack = unwinder_stack_of(log->unwinder, thread, &sighting->snapshot);
	remember(&log->stack_by_fingerprint, close, stack);
	remember(&log->stack_by_fingerprint, loose, stack);
	return stack;
}

void io_log_add(struct io_log *log, struct live_thread *thread, const struct sighting *sighting)
{
	const struct snapshot *snapshot = &sighting->snapshot;
	const struct transfer *transfer = &sighting->transfer;
	if (snapshot->time >= log->due) {
		io_log_flush(log);
		log->due = snapshot->time + LONGEST_SUM;
	}
	uint32_t place[] = {
		thread->record.id, stack_of(log, thread, sighting),
		subject_of(log, sighting->site, snapshot->user_state != USER_STATE_UNSEEN),
		snapshot->cpu};
	bool is_new;
	uint32_t id = interner_add(&log->places, bytes_of(place, sizeof(place)), &is_new);
	if (is_new)
		vector_push(&log->sums, (struct io_sum){{snapshot->time - transfer->duration,
							 .thread = place[0], .stack = place[1],
							 .subject = place[2], .cpu = place[3]}});
	struct io_sum *sum = &log->sums.items[id - 1];
	sum->place.duration = MAX(snapshot->time, sum->place.time + 1) - sum->place.time;
	sum->time += transfer->duration;
	sum->calls += !transfer->is_second;
	sum->read_bytes += transfer->read_bytes;
	sum->written_bytes += transfer->written_bytes;
}

void io_log_flush(struct io_log *log)
{
	vector_each(sum, &log->sums) {
		const uint64_t values[] = {sum->time, sum->calls, sum->read_bytes,
					   sum->written_bytes};
		array_each(value, values) {
			sum->place.value = *value;
			if (*value)
				journal_add_event(log->journal, JOURNAL_IO_TIME + (value - values),
						  sum->place);
		}
	}
	log->sums.count = 0;
	interner_deinit(&log->places);
}

void io_log_deinit(struct io_log *log)
{
	interner_deinit(&log->names);
	interner_deinit(&log->places);
	map_deinit(&log->subject_by_name);
	map_deinit(&log->subject_by_inode);
	map_deinit(&log->stack_by_fingerprint);
	vector_free(&log->sums);
}
