#include "import/perf/jit_maps.h"

#include "runtimes/listed/list_file.h"
#include "unwind/guess.h"

struct jit_map {
	struct runtime base;
	struct transcript *transcript;
	struct listed_entries entries;
	bool is_read;
};

/* Anyone can write to /tmp. */
static void read_map(struct jit_map *map)
{
	AUTO_FREE char *path = must_format("/tmp/perf-%u.map", map->base.pid);
	AUTO_CLOSE int fd = file_open_regular(path);
	map->is_read = true;
	if (fd >= 0 &&
	    (file_owner(fd) == map->transcript->input->owner || file_owner(fd) == geteuid()))
		perf_map_read(&(struct list_file){fd}, &map->entries);
}

/* The file has no times, so of two entries for an address, either may be the one. */
static const char *name_at(const struct jit_map *map, uint64_t address)
{
	bool is_doubtful = false;
	const struct listed_entry *first = entries_find_first(&map->entries, address, &is_doubtful);
	const struct listed_entry *last =
		entries_find(&map->entries, address, UINT64_MAX, &is_doubtful);
	if (!first || !last)
		return NULL;
	return strcmp(first->name, last->name) == 0 ? last->name : "[JIT code that was replaced]";
}

static struct code_site locate(struct runtime *runtime, const struct snapshot *snapshot,
			       struct run_addr pc, bool is_exact, struct run_addr floor)
{
	(void)is_exact;
	(void)floor;
	struct jit_map *map = (struct jit_map *)runtime;
	if (!map->is_read)
		read_map(map);
	struct code_object function = {
		.kind = OBJECT_UNKNOWN, .path = UNNAMED_JIT_MODULE, .function = name_at(map, pc.v)};
	if (!function.function)
		return (struct code_site){0};
	return (struct code_site){{transcript_add_function(map->transcript, function)->local_id},
				  guess_rule_blindly(snapshot_isa(snapshot))};
}

struct runtime *jit_map_of(struct jit_maps *maps, uint32_t pid)
{
	static const struct runtime_ops ops = {.locate = locate};
	if (!map_get(&maps->by_pid, pid)) {
		struct jit_map map = {{&ops, .pid = pid}, maps->transcript};
		map_put_pointer(&maps->by_pid, pid, must_copy(&map, sizeof(map)));
	}
	return map_get_pointer(&maps->by_pid, pid);
}

void jit_maps_deinit(struct jit_maps *maps)
{
	map_each(entry, &maps->by_pid) {
		AUTO_FREE struct jit_map *map = entry->pointer;
		entries_deinit(&map->entries);
	}
	map_deinit(&maps->by_pid);
}
