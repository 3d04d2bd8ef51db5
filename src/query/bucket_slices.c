#include "query/bucket_slices.h"

enum {
	BUCKETS_PER_SLICE = 1 << 13
};

void bucket_slices_init(struct bucket_slices *slices, struct groups *groups)
{
	const struct selection *selection = groups->selection;
	*slices = (struct bucket_slices){must_calloc(selection->buckets.count, sizeof(uint32_t))};
	AUTO_FREE uint32_t *classes = must_calloc(selection->contexts.count, sizeof(*classes));
	AUTO_VECTOR id_list ends = {0}; /* by class */
	for (uint32_t context = 0; context < selection->contexts.count; context++) {
		classes[context] = groups_class_of_context(groups, context) - 1;
		vector_extend_to(&ends, classes[context] + 1);
	}
	vector_each(bucket, &selection->buckets)
		ends.items[classes[bucket->context]]++;
	uint32_t start = 0;
	vector_each(size, &ends) {
		start += *size;
		*size = start - *size;
	}
	vector_each(bucket, &selection->buckets)
		slices->indexes[ends.items[classes[bucket->context]]++] =
			bucket - selection->buckets.items;

	const uint32_t *first = slices->indexes;
	vector_each(end, &ends)
		if (slices->indexes + *end - first >= BUCKETS_PER_SLICE ||
		    end == vector_last(&ends))
			first = vector_push(&slices->list,
					    (struct bucket_slice){first, slices->indexes + *end})
					->end;
}

void bucket_slices_deinit(struct bucket_slices *slices)
{
	free(slices->indexes);
	vector_free(&slices->list);
}
