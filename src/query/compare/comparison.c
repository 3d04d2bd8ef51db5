#include "query/compare/comparison.h"

#include <math.h>

#include "base/text.h"
#include "query/groups.h"

/* That like runs are said to differ: in their total, and in any one of all their rows. */
#define RISK_OF_TOTAL 0.01
#define RISK_OF_ROWS 0.01

enum {
	/* An amount with fewer could not be beyond noise, and so uses up none of the risk. */
	FEWEST_TELLING_SAMPLES = 6
};

struct run_amount {
	double amount, variance;
	const struct bucket *counted; /* recursion must not count one twice */
};

struct gathering {
	struct comparison *comparison;
	const struct selection *selection;
	struct groups groups;
	VECTOR(uint32_t) label_by_group;
	VECTOR(struct run_amount) amounts; /* by row */
	step_list path;
};

static void gathering_deinit(struct gathering *gathering)
{
	groups_deinit(&gathering->groups);
	vector_free(&gathering->label_by_group);
	vector_free(&gathering->amounts);
	vector_free(&gathering->path);
}

static uint32_t label_of(struct gathering *gathering, const struct bucket *bucket, uint32_t place)
{
	struct comparison *comparison = gathering->comparison;
	uint32_t group = groups_find(&gathering->groups, bucket, place);
	vector_extend_to(&gathering->label_by_group, group + 1);
	uint32_t *label = &gathering->label_by_group.items[group];
	if (*label)
		return *label;
	AUTO(buffer) struct buffer texts = {0};
	vector_each(key, &comparison->query.group_by)
		matching_put_value(
			&comparison->matching, gathering->selection->profile, &comparison->query,
			(struct pin){*key, groups_value(&gathering->groups, group, *key)}, &texts);
	return *label = interner_add(&comparison->labels, buffer_bytes(&texts), NULL);
}

static uint32_t row_under(struct comparison *comparison, uint32_t parent, uint32_t label)
{
	uint64_t link = pack_pair(parent, label);
	if (!map_get(&comparison->row_by_link, link)) {
		map_put(&comparison->row_by_link, link, comparison->rows.count);
		vector_push(&comparison->rows, (struct compared_row){label, parent});
	}
	return map_get(&comparison->row_by_link, link);
}

static void add_to_row(struct gathering *gathering, uint32_t row, struct run_amount added)
{
	vector_extend_to(&gathering->amounts, row + 1);
	struct run_amount *own = &gathering->amounts.items[row];
	if (own->counted != added.counted)
		*own = (struct run_amount){own->amount + added.amount,
					   own->variance + added.variance, added.counted};
}

static void add_bucket(struct gathering *gathering, const struct bucket *bucket)
{
	struct comparison *comparison = gathering->comparison;
	const struct selection *selection = gathering->selection;
	struct run_amount added = {(double)bucket_lead(selection, bucket),
				   bucket_variance(selection, bucket), bucket};
	step_list *path = &gathering->path;
	add_to_row(gathering, 0, added);
	if (!comparison->is_tree && !comparison->is_inclusive) {
		uint32_t label =
			label_of(gathering, bucket, selection_leaf(selection, bucket, path));
		add_to_row(gathering, row_under(comparison, 0, label), added);
		return;
	}
	if (comparison->is_tree)
		selection_folded_path(selection, bucket, path);
	else
		selection_path(selection, bucket, path);
	uint32_t row = 0;
	vector_each(step, path) {
		row = row_under(comparison, comparison->is_tree ? row : 0,
				label_of(gathering, bucket, step->place));
		add_to_row(gathering, row, added);
	}
}

static struct error *settle_metric(struct comparison *comparison, const struct selection *selection)
{
	const struct metric *lead = &selection->profile->metrics.items[selection->metric];
	if (text_equal(lead->key, known_metric_key(KNOWN_longest_wait)))
		return error_remedy(error_usage("'%s' does not add up", lead->key),
				    "compare wait_time or wait_count");
	if (comparison->metric.key && !text_equal(lead->unit, comparison->metric.unit))
		return error_remedy(error_new("its '%s' is in %s, and that of the others in %s",
					      lead->key, lead->unit, comparison->metric.unit),
				    "compare results that were made alike");
	comparison->metric = *lead;
	comparison->query.metric = lead->key;
	enum noise_kind kind = noise_kind_of(selection);
	/* An exact amount and an estimate differ by the estimate's error. */
	if (comparison->noise_kind != NOISE_UNKNOWN && kind != NOISE_NONE)
		comparison->noise_kind = kind;
	return NULL;
}

static struct error *add_run(struct comparison *comparison, const struct compared_run *run,
			     struct run_visitor visitor)
{
	AUTO(selection) struct selection selection = {0};
	TRY(selection_init(&selection, run->profile, &comparison->query));
	TRY(settle_metric(comparison, &selection));
	AUTO(gathering) struct gathering gathering = {comparison, &selection};
	groups_init(&gathering.groups, &selection, false);
	vector_each(bucket, &selection.buckets)
		if (bucket_lead(&selection, bucket))
			add_bucket(&gathering, bucket);
	bool is_exact = noise_kind_of(&selection) == NOISE_NONE;
	vector_each(own, &gathering.amounts)
		spread_add(&comparison->rows.items[own - gathering.amounts.items].sides[run->side],
			   own->amount, is_exact ? 0 : own->variance);
	comparison->run_counts[run->side]++;
	if (visitor.visit)
		visitor.visit(visitor.context, run, &selection);
	return NULL;
}

static bool could_tell(const struct comparison *comparison, const struct compared_row *row)
{
	double sum = row->sides[0].sum + row->sides[1].sum;
	return comparison->noise_kind != NOISE_OF_SAMPLES ||
	       sum * sum >=
		       FEWEST_TELLING_SAMPLES * (row->sides[0].variance + row->sides[1].variance);
}

/* Among a thousand rows some differ much by chance, so they share one risk. */
static void judge(struct comparison *comparison)
{
	size_t candidates = 0;
	vector_each(row, &comparison->rows)
		candidates += row->label && could_tell(comparison, row);
	const size_t *runs = comparison->run_counts;
	struct noise_gauge of_total = noise_gauge_for(runs, comparison->noise_kind, RISK_OF_TOTAL),
			   of_rows = noise_gauge_for(runs, comparison->noise_kind,
						     RISK_OF_ROWS / (double)(candidates ?: 1));
	vector_each(row, &comparison->rows) {
		for (enum side side = 0; side < SIDE_COUNT; side++)
			row->means[side] = row->sides[side].sum / (double)runs[side];
		row->noise = noise_between(row->label ? &of_rows : &of_total, row->sides);
		row->verdict = isnan(row->noise)		    ? CHANGE_UNJUDGED
			       : fabs(change_of(row)) <= row->noise ? CHANGE_IN_NOISE
			       : change_of(row) > 0		    ? CHANGE_GREW
								    : CHANGE_SHRANK;
	}
}

static void settle_query(struct comparison *comparison, const struct query *asked)
{
	static const char suffix[] = "_total";
	struct query *query = &comparison->query;
	*query = *asked;
	query->group_by = (typeof(query->group_by)){0};
	query->sort = NULL;
	vector_each(key, &asked->group_by)
		if (!comparison->is_tree)
			vector_push(&query->group_by, *key);
	if (!query->group_by.count)
		vector_push(&query->group_by, KEY_function);
	query->ignores_stacks = query_is_of_contexts(query);
	size_t length = query->metric ? strlen(query->metric) : 0;
	comparison->is_inclusive = length > strlen(suffix) &&
				   key_is_typed_as(suffix, query->metric + length - strlen(suffix));
	if (comparison->is_inclusive)
		query->metric =
			arena_copy(&comparison->arena, query->metric, length - strlen(suffix));
}

struct error *comparison_init(struct comparison *comparison, const run_list *runs,
			      const struct query *query, bool is_tree, struct run_visitor visitor)
{
	*comparison = (struct comparison){runs, .is_tree = is_tree, .noise_kind = NOISE_NONE};
	settle_query(comparison, query);
	matching_init(&comparison->matching, runs);
	vector_extend_to(&comparison->rows, 1);
	vector_each(run, runs) {
		struct error *error = add_run(comparison, run, visitor);
		if (error) {
			AUTO_FREE char *message = error->message;
			error->message = must_format("%s: %s", run->name, message);
			return error;
		}
	}
	judge(comparison);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	vector_free(&comparison->query.group_by);
	matching_deinit(&comparison->matching);
	interner_deinit(&comparison->labels);
	map_deinit(&comparison->row_by_link);
	vector_free(&comparison->rows);
	arena_deinit(&comparison->arena);
}
