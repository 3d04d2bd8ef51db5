/* A jitdump or a perf map, and samples in all that it lists. */
#include "harness.h"

#include "base/memory.h"
#include "runtimes/listed/listed.h"
#include "runtimes/listed/sites.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	object_id objects = 0;
	AUTO_CLOSE int fd = memory_file(bytes_of(data, size));
	struct runtime runtime = {&jitdump_ops, .host = attentive_host(&objects), .memory = {fd}};
	struct list_file file = {fd};
	AUTO(entries) struct listed_entries entries = {0};
	AUTO(sites) struct listed_sites sites = {&runtime, &file, &entries};
	(size && data[0] == 'D' ? jitdump_read : perf_map_read)(&file, &entries);
	AUTO_VECTOR VECTOR(struct listed_entry) listed = {0};
	vector_each(entry, &entries.fresh)
		vector_push(&listed, **entry);
	sites_name_latecomers(&sites);
	vector_each(entry, &listed)
		for (uint64_t third = 0; third <= 3; third++)
			sites_locate(&sites, entry->start + entry->size / 3 * third, third % 2,
				     entry->latest);
	map_deinit(&file.entry_by_index);
	return 0;
}
