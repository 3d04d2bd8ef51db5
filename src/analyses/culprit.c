#include "analyses/culprit.h"

/* The innermost of the user's own, or else the innermost. */
static uint32_t charged_place(const struct profile *profile, const step_list *path)
{
	for (size_t i = path->count; i-- > 0;) {
		const struct profile_function *function =
			profile_function_at(profile, path->items[i].place);
		if (function->module && !function->is_system)
			return path->items[i].place;
	}
	uint32_t leaf = vector_last(path)->place;
	return profile_function_at(profile, leaf)->module ? leaf : 0;
}

struct culprit culprit_of(const struct study *study, const char *metric, const struct pin *only)
{
	const struct profile *profile = study->profile;
	AUTO(ranking) struct ranking functions = {0}, places = {0}, lines = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &study->selection->buckets) {
		uint64_t amount = bucket_amount(study, bucket, metric);
		if (!amount || (only && bucket_value(study, bucket, only->key) != only->value))
			continue;
		selection_path(study->selection, bucket, &path);
		uint32_t place = charged_place(profile, &path),
			 function = profile->places.items[place].function;
		ranking_add(&functions, function, amount);
		ranking_add(&places, place, amount);
	}
	vector_each(place, &profile->places)
		if (place->function == functions.best && place->line)
			ranking_add(&lines, pack_pair(place->file, place->line),
				    map_get(&places.weights, place - profile->places.items));
	return (struct culprit){metrics_find(&profile->metrics, metric),
				functions.total,
				functions.best,
				functions.best_weight,
				lines.best >> 32,
				(uint32_t)lines.best};
}

const char *culprit_place(const struct study *study, const struct culprit *culprit)
{
	return study_place_name(study,
				(struct place){culprit->function, culprit->file, culprit->line});
}

void culprit_cite(const struct study *study, const struct culprit *culprit)
{
	struct evidence evidence = {culprit->line ? "source" : "caller-callee",
				    study->profile->functions.items[culprit->function].name,
				    culprit->metric->key};
	study_point_to(study, culprit->function ? evidence : (struct evidence){0});
}
