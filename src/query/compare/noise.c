#include "query/compare/noise.h"

#include <math.h>

#include "base/text.h"

#define METRIC_OF_SAMPLES "samples"

static const struct metric *lead_of(const struct selection *selection)
{
	return &selection->profile->metrics.items[selection->metric];
}

enum noise_kind noise_kind_of(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct metric *lead = lead_of(selection);
	bool is_known = selection->metric < profile->metrics.known_count;
	if (lead->samples || (is_known && profile->is_sampled))
		return NOISE_OF_SAMPLES;
	if (profile_is_imported(profile) && !profile->is_sampled)
		return (is_known || text_equal(lead->key, METRIC_OF_SAMPLES)) &&
				       metrics_find(&profile->metrics, METRIC_OF_SAMPLES)
			       ? NOISE_OF_SAMPLES
			       : NOISE_UNKNOWN;
	if (profile_sum(profile, FACT_allocation_interval))
		return text_equal(lead->unit, UNIT_BYTES) ? NOISE_OF_SAMPLES : NOISE_UNKNOWN;
	return metric_column_type(lead) == COLUMN_TIME ? NOISE_UNKNOWN : NOISE_NONE;
}

static double samples_behind(const struct selection *selection, const struct bucket *bucket)
{
	const struct profile *profile = selection->profile;
	const struct metrics *metrics = &profile->metrics;
	const struct metric *counted = metrics_find(metrics, METRIC_OF_SAMPLES);
	uint64_t interval = profile_sum(profile, FACT_allocation_interval);
	if (lead_of(selection)->samples)
		return (double)bucket->values[lead_of(selection)->samples];
	if (interval)
		return (double)bucket_lead(selection, bucket) / (double)interval;
	if (counted && !profile->is_sampled)
		return (double)bucket->values[counted - metrics->items];
	bool is_of_cpu = selection->metric < KNOWN_wait_time;
	bool is_of_waits =
		selection->metric == KNOWN_wait_time || selection->metric == KNOWN_wait_count;
	uint64_t waits = profile->timeline && !is_of_cpu ? bucket->values[KNOWN_wait_count] : 0;
	return (double)((is_of_waits ? 0 : bucket->samples) + waits);
}

/* As if its samples came independently, which overstates the error of a steady timer. */
double bucket_variance(const struct selection *selection, const struct bucket *bucket)
{
	double amount = (double)bucket_lead(selection, bucket);
	return amount * amount / fmax(samples_behind(selection, bucket), 1);
}

/* That |T| exceeds `t`, for Student's T, or with no `freedom` for a normal one. */
static double chance_beyond(double t, size_t freedom)
{
	if (!freedom)
		return erfc(t / M_SQRT2);
	/* For whole degrees of freedom, the distribution is a finite series in this angle. */
	double angle = atan(t / sqrt((double)freedom)), cosine = cos(angle);
	bool is_odd = freedom % 2;
	double term = is_odd ? cosine : 1, sum = 0;
	for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return 1 - (is_odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum);
}

static double bound_for(double risk, size_t freedom)
{
	double low = 0, high = 1e9;
	for (int turn = 0; turn < 60; turn++) {
		double middle = (low + high) / 2;
		*(chance_beyond(middle, freedom) > risk ? &low : &high) = middle;
	}
	return high;
}

struct noise_gauge noise_gauge_for(const size_t runs[2], enum noise_kind kind, double risk)
{
	size_t freedom = runs[0] + runs[1] - 2;
	return (struct noise_gauge){{runs[0], runs[1]},
				    kind,
				    bound_for(risk, 0),
				    freedom ? bound_for(risk, freedom) : 0};
}

/* A few runs may agree by luck, so their spread never counts for less than that of the samples. */
double noise_between(const struct noise_gauge *gauge, const struct spread sides[2])
{
	double of_samples = 0, deviations = 0, shares = 0, freedom = -2;
	for (size_t side = 0; side < 2; side++) {
		double runs = (double)gauge->runs[side];
		of_samples += sides[side].variance / (runs * runs);
		deviations +=
			fmax(sides[side].squares - sides[side].sum * sides[side].sum / runs, 0);
		shares += 1 / runs;
		freedom += runs;
	}
	double least = gauge->kind == NOISE_OF_SAMPLES ? gauge->of_samples * sqrt(of_samples) : 0;
	if (freedom > 0)
		return fmax(least, gauge->of_runs * sqrt(deviations / freedom * shares));
	return gauge->kind == NOISE_UNKNOWN ? NAN : least;
}
