/* Adds up weights by key, and knows the heaviest key but 0. A zeroed one is empty. */
#pragma once

#include "base/map.h"

struct ranking {
	struct map weights;
	uint64_t best, best_weight, total;
};

static inline void ranking_add(struct ranking *ranking, uint64_t key, uint64_t weight)
{
	if (!weight)
		return;
	uint64_t sum = map_get(&ranking->weights, key) + weight;
	map_put(&ranking->weights, key, sum);
	ranking->total += weight;
	if (key && sum > ranking->best_weight) {
		ranking->best = key;
		ranking->best_weight = sum;
	}
}

static inline void ranking_deinit(struct ranking *ranking)
{
	map_deinit(&ranking->weights);
}
