/* How far two amounts may lie apart by chance. */
#pragma once

#include "base/map.h"
#include "query/selection.h"

/* What one run tells of the error of its own amounts. */
enum noise_kind {
	NOISE_OF_SAMPLES,
	NOISE_NONE,    /* they are counted exactly */
	NOISE_UNKNOWN, /* they are measured, and only more runs show how they vary */
};

/* One amount, over the runs of one side. A run that lacks it need not be added. */
struct spread {
	double sum, squares;
	double variance; /* the sum of that of each run's samples */
};

struct noise_gauge {
	size_t runs[2];
	enum noise_kind kind;
	double of_samples, of_runs; /* how many standard errors count as noise */
};

enum noise_kind noise_kind_of(const struct selection *selection);
/* Of the bucket's leading amount. */
double bucket_variance(const struct selection *selection, const struct bucket *bucket);

/* Like amounts lie further apart than its noise with a chance of `risk`. */
struct noise_gauge noise_gauge_for(const size_t runs[2], enum noise_kind kind, double risk);
/* NAN if it is not known. */
double noise_between(const struct noise_gauge *gauge, const struct spread sides[2]);

static inline void spread_add(struct spread *spread, double amount, double variance)
{
	spread->sum += amount;
	spread->squares += amount * amount;
	spread->variance += variance;
}
