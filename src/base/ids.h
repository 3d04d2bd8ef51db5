/* Lists of ids, which may have millions. */
#pragma once

#include "base/vector.h"

typedef VECTOR(uint32_t) id_list;

typedef uint64_t id_ranker(const void *context, uint32_t id);

/* Stable, and the lowest rank first. It takes linear time, and asks for each rank once. */
void ids_order_by(id_list *ids, id_ranker *rank_of, const void *context);
