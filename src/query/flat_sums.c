#include "query/flat_sums.h"

#include "base/inline.h"
#include "base/parallel.h"

enum {
	BUCKETS_PER_SLICE = 1 << 16
};

enum standing {
	STANDING_OPEN,
	STANDING_HIDDEN,
	STANDING_ONLY_AS_LEAF,
	STANDING_SHOWN
};

/* The buckets by the class of their context, and within that as they were. */
struct bucket_order {
	uint32_t *indexes;
	VECTOR(uint32_t) class_ends;
};

/* Each is written all the time by a thread of its own. */
struct worker {
	struct flat_slice slice;
	const struct bucket_order *order;
	size_t first_class, end_class;
	bool with_tiers;
	uint8_t *standings; /* by place */
	struct recent_path recent;
	step_list scratch;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

static void bucket_order_deinit(struct bucket_order *order)
{
	free(order->indexes);
	vector_free(&order->class_ends);
}

static void order_by_class(struct groups *groups, struct bucket_order *order)
{
	const struct selection *selection = groups->selection;
	AUTO_FREE uint32_t *classes = must_calloc(selection->contexts.count, sizeof(*classes));
	for (uint32_t context = 0; context < selection->contexts.count; context++) {
		classes[context] = groups_class_of_context(groups, context) - 1;
		vector_extend_to(&order->class_ends, classes[context] + 1);
	}
	vector_each(bucket, &selection->buckets)
		order->class_ends.items[classes[bucket->context]]++;
	uint32_t start = 0;
	vector_each(size, &order->class_ends) {
		start += *size;
		*size = start - *size;
	}
	order->indexes = must_calloc(selection->buckets.count, sizeof(*order->indexes));
	vector_each(bucket, &selection->buckets)
		order->indexes[order->class_ends.items[classes[bucket->context]]++] =
			bucket - selection->buckets.items;
}

static uint32_t start_of_class(const struct bucket_order *order, size_t number)
{
	return number ? order->class_ends.items[number - 1] : 0;
}

static enum standing standing_of(const struct groups *groups, uint32_t place)
{
	const struct selection *selection = groups->selection;
	if (!filters_admit_place(selection->profile, selection->query, place) ||
	    !pins_admit_place(selection->profile, selection->query, place))
		return STANDING_HIDDEN;
	return groups_show_place(groups, place) ? STANDING_SHOWN : STANDING_ONLY_AS_LEAF;
}

static void add_to_tier(struct flat_slice *slice, const struct bucket *bucket, uint32_t leaf)
{
	const struct selection *selection = slice->groups.selection;
	const struct profile *profile = selection->profile;
	if (!bucket_lead(selection, bucket) || !profile_function_at(profile, leaf)->is_managed ||
	    !pins_admit_place(profile, selection->query, leaf))
		return;
	uint64_t key = pack_pair(groups_find(&slice->groups, bucket, leaf),
				 profile->places.items[leaf].tier);
	map_put(&slice->amount_by_tier, key,
		map_get(&slice->amount_by_tier, key) + bucket_lead(selection, bucket));
}

static void add_bucket(struct worker *worker, const struct bucket *bucket)
{
	struct flat_slice *slice = &worker->slice;
	const struct selection *selection = slice->groups.selection;
	const step_list *path = path_after(&worker->recent, selection->profile, selection->query,
					   bucket->stack, &worker->scratch);
	if (worker->with_tiers)
		add_to_tier(slice, bucket, vector_last(path)->place);
	for (size_t i = tally_follow(&slice->tally, path, worker->recent.shared); i < path->count;
	     i++) {
		uint32_t place = path->items[i].place;
		if (!worker->standings[place])
			worker->standings[place] = standing_of(&slice->groups, place);
		bool is_shown = worker->standings[place] >=
				(i + 1 == path->count ? STANDING_ONLY_AS_LEAF : STANDING_SHOWN);
		tally_enter(&slice->tally, place,
			    is_shown ? groups_find(&slice->groups, bucket, place) : 0);
	}
	tally_add_to_path(&slice->tally, bucket);
}

/* The buckets may lie far apart. GCC would drop a call that only prefetches. */
static ALWAYS_INLINE void read_ahead(const struct selection *selection, const uint32_t *order,
				     size_t turn)
{
	enum {
		DISTANCE = 4
	};
	if (turn + DISTANCE + DISTANCE >= selection->buckets.count)
		return;
	__builtin_prefetch(&selection->buckets.items[order[turn + DISTANCE + DISTANCE]]);
	bucket_read_ahead(selection, &selection->buckets.items[order[turn + DISTANCE]]);
}

static void add_up_slice(void *workers, size_t index)
{
	struct worker *worker = (struct worker *)workers + index;
	const struct selection *selection = worker->slice.groups.selection;
	const struct bucket_order *order = worker->order;
	for (size_t number = worker->first_class; number < worker->end_class; number++) {
		for (size_t turn = start_of_class(order, number);
		     turn < order->class_ends.items[number]; turn++) {
			read_ahead(selection, order->indexes, turn);
			add_bucket(worker, &selection->buckets.items[order->indexes[turn]]);
		}
		tally_follow(&worker->slice.tally, &(step_list){0}, 0);
	}
}

static void worker_init(struct worker *worker, const struct selection *selection)
{
	worker->slice.tally.selection = selection;
	groups_init(&worker->slice.groups, selection, false);
	worker->slice.groups.has_contexts_in_turn = true;
	worker->standings = must_calloc(selection->profile->places.count, sizeof(uint8_t));
}

static void worker_deinit(struct worker *worker)
{
	groups_deinit(&worker->slice.groups);
	tally_deinit(&worker->slice.tally);
	free(worker->standings);
	recent_path_deinit(&worker->recent);
	vector_free(&worker->scratch);
}

/* Returns the first class that is left. */
static size_t assign_slice(struct worker *worker, const struct bucket_order *order, size_t first)
{
	worker->order = order;
	worker->first_class = worker->end_class = first;
	while (worker->end_class < order->class_ends.count &&
	       start_of_class(order, worker->end_class) - start_of_class(order, first) <
		       BUCKETS_PER_SLICE)
		worker->end_class++;
	return worker->end_class;
}

static void pass_on(struct flat_slice *slice, struct flat_sink sink)
{
	sink.accept(sink.context, slice);
	groups_number_anew(&slice->groups);
	tally_clear(&slice->tally);
	map_deinit(&slice->amount_by_tier);
}

void flat_sums_each(const struct selection *selection, bool with_tiers, struct flat_sink sink)
{
	struct worker workers[MOST_WORKERS] = {0};
	worker_init(&workers[0], selection);
	AUTO(bucket_order) struct bucket_order order = {0};
	order_by_class(&workers[0].slice.groups, &order);
	size_t width = parallel_width();
	for (size_t number = 0, busy; number < order.class_ends.count;) {
		for (busy = 0; busy < width && number < order.class_ends.count; busy++) {
			if (!workers[busy].standings)
				worker_init(&workers[busy], selection);
			workers[busy].with_tiers = with_tiers;
			number = assign_slice(&workers[busy], &order, number);
		}
		parallel_each(busy, add_up_slice, workers);
		for (size_t i = 0; i < busy; i++)
			pass_on(&workers[i].slice, sink);
	}
	array_each(worker, workers)
		worker_deinit(worker);
}
