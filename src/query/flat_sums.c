#include "query/flat_sums.h"

#include "base/parallel.h"
#include "query/bucket_slices.h"

enum standing {
	STANDING_OPEN,
	STANDING_HIDDEN,
	STANDING_ONLY_AS_LEAF,
	STANDING_SHOWN
};

/* Each is written all the time by a thread of its own. */
struct worker {
	struct flat_slice slice;
	uint8_t *standings; /* by place */
	struct recent_path recent;
	step_list scratch;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

struct summing {
	const struct selection *selection;
	bool with_tiers;
	struct flat_sink sink;
	struct bucket_slices slices;
	struct worker workers[MOST_WORKERS];
};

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

static void add_bucket(struct worker *worker, const struct bucket *bucket, bool with_tiers)
{
	struct flat_slice *slice = &worker->slice;
	const struct selection *selection = slice->groups.selection;
	const step_list *path = path_after(&worker->recent, selection->profile, selection->query,
					   bucket->stack, &worker->scratch);
	if (with_tiers)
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

static void add_up_slice(void *context, size_t number, size_t index)
{
	struct summing *summing = context;
	struct worker *worker = &summing->workers[number];
	if (!worker->standings)
		worker_init(worker, summing->selection);
	struct bucket_slice slice = summing->slices.list.items[index];
	uint32_t last_class = 0;
	for (const uint32_t *turn = slice.first; turn < slice.end; turn++) {
		const struct bucket *bucket = bucket_in_turn(summing->selection, turn, slice.end);
		uint32_t class = groups_class_of_context(&worker->slice.groups, bucket->context);
		if (class != last_class)
			tally_settle(&worker->slice.tally);
		last_class = class;
		add_bucket(worker, bucket, summing->with_tiers);
	}
	tally_settle(&worker->slice.tally);
}

static void hand_in_slice(void *context, size_t number)
{
	struct summing *summing = context;
	struct flat_slice *slice = &summing->workers[number].slice;
	summing->sink.accept(summing->sink.context, slice);
	groups_number_anew(&slice->groups);
	tally_clear(&slice->tally);
	map_deinit(&slice->amount_by_tier);
}

void flat_sums_each(const struct selection *selection, bool with_tiers, struct flat_sink sink)
{
	struct summing summing = {selection, with_tiers, sink};
	worker_init(&summing.workers[0], selection);
	bucket_slices_init(&summing.slices, &summing.workers[0].slice.groups);
	parallel_in_turn(summing.slices.list.count, add_up_slice, hand_in_slice, &summing);
	bucket_slices_deinit(&summing.slices);
	array_each(worker, summing.workers)
		worker_deinit(worker);
}
