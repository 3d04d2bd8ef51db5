#include "collector/sweeper.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	FILES_BETWEEN_SWEEPS = 256,
	SWEEP_PERIOD = NS_PER_SECOND,
};

static bool is_deleted_or_changed(const struct mapped_object *object)
{
	struct stat status;
	return (fstat(object->fd, &status) == 0 && !status.st_nlink) ||
	       !file_has_stamp(object->fd, object->record.stamp);
}

/* News of its last runs may still be on its way when it is first missed. */
static bool is_long_gone(struct mapped_object *object, uint64_t now)
{
	if (!object->missed_at && object->fd >= 0 && is_deleted_or_changed(object))
		object->missed_at = now;
	return object->missed_at && now - object->missed_at >= SWEEP_PERIOD;
}

static bool may_close(const struct sweeper *sweeper, struct mapped_object *object, bool is_crowded,
		      uint64_t now)
{
	if (object->runtime || object->has_listed_bundle || object->precompiled)
		return false;
	return (is_crowded && !object->is_loaded && !object->record.id) ||
	       (sweeper->retires && is_long_gone(object, now));
}

static void sweep(const struct sweeper *sweeper, struct unwinder *unwinder, bool is_crowded,
		  uint64_t now)
{
	struct objects *objects = &unwinder->objects;
	AUTO(map) struct map mapped = {0};
	tasks_list_mapped_objects(unwinder->tasks, &mapped);
	size_t kept = 0;
	vector_each(item, &objects->files) {
		struct mapped_object *object = *item;
		uint64_t use = map_get(&mapped, object->local_id);
		if (use == MAPPED_BY_LIVING)
			object->missed_at = 0;
		if (use == MAPPED_BY_LIVING ||
		    !may_close(sweeper, object, is_crowded && !use, now)) {
			objects->files.items[kept++] = object;
			continue;
		}
		objects_close_file(objects, object);
		stacks_retire_object(&unwinder->stacks, object);
	}
	objects->files.count = kept;
}

void sweeper_visit(struct sweeper *sweeper, struct unwinder *unwinder)
{
	uint64_t now = clock_now();
	const struct objects *objects = &unwinder->objects;
	bool is_crowded = objects->files.count >= sweeper->files_after_sweep + FILES_BETWEEN_SWEEPS;
	if (!is_crowded && (!sweeper->retires || now < sweeper->next_sweep))
		return;
	sweep(sweeper, unwinder, is_crowded, now);
	if (is_crowded || objects->files.count < sweeper->files_after_sweep)
		sweeper->files_after_sweep = objects->files.count;
	sweeper->next_sweep = now + SWEEP_PERIOD;
}
