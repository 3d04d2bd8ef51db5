#include "collector/agents/modules.h"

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
