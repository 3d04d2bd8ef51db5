#include "collector/agents/modules.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/text.h"
#include "engines/procfs.h"

struct listing {
	struct objects *objects;
	guest_mapping_list *mappings;
};

static void add_mapping(void *context, const struct mapping_news *news)
{
	struct listing *listing = context;
	if (news->size)
		vector_push(listing->mappings,
			    (struct guest_mapping){
				    news->start.v, news->start.v + news->size, news->file_offset,
				    news->is_of_data ? NULL
						     : objects_of_mapping(listing->objects, news),
				    text_equal(news->path, "[stack]")});
}

void guest_list_mappings(const struct guest *guest, uint32_t tid, guest_mapping_list *mappings)
{
	procfs_visit_mappings(
		tid, add_mapping,
		&(struct listing){&guest->house->recorder->unwinder.objects, mappings});
}

struct mapped_object *house_object(const struct guest_house *house, uint64_t local_id)
{
	const struct objects *objects = &house->recorder->unwinder.objects;
	return local_id && local_id <= objects->all.count ? objects_get(objects, local_id) : NULL;
}

int sealed_file_of(const struct bytes *parts, size_t count)
{
	AUTO_CLOSE int fd = memfd_create("attune-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	for (const struct bytes *part = parts; part < parts + count; part++)
		if (part->size && write(fd, part->data, part->size) != (ssize_t)part->size)
			return -1;
	return fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0
		       ? take_descriptor(&fd)
		       : -1;
}
