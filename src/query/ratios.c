#include "query/ratios.h"

#include <math.h>

#include "query/table.h"

/* A value is rough if two standard errors are more than this: in points, or as a part of it. */
#define ROUGH_SHARE 0.1
#define ROUGH_PART 0.25

enum {
	FEW_SAMPLES = 64 /* by the same measure */
};

static const char built_in[] =
	"let " RATIO_CPI " = " METRIC_CYCLES " / " METRIC_INSTRUCTIONS "\n"
	"let " RATIO_IPC " = " METRIC_INSTRUCTIONS " / " METRIC_CYCLES "\n"
	"let " RATIO_LATENCY " = " METRIC_LOAD_LATENCY " / " METRIC_SLOW_LOADS "\n"
	"let " RATIO_DEVICE_TIME " = " METRIC_DEVICE_TIME " / " METRIC_CALLS " / 1000000000\n"
	"let " RATIO_QUEUE_DELAY " = " METRIC_QUEUE_DELAY " / " METRIC_CALLS " / 1000000000\n"
	/* Upside down, so that what moves no bytes has none. */
	"let " RATIO_BANDWIDTH " = 1000000000 / (" METRIC_TRANSFER_TIME
	" / " METRIC_TRANSFERRED_BYTES ")\n";

/* Returns which names have no value. */
static const bool *find_inputs(struct ratios *ratios)
{
	const struct formulas *formulas = &ratios->formulas;
	bool *is_missing = ARENA_NEW(&ratios->arena, bool, formulas_name_count(formulas));
	memset(is_missing, true, formulas_name_count(formulas));
	vector_each(formula, &formulas->list)
		is_missing[formula->name] = false;
	metrics_each_named(metric, ratios->metrics) {
		uint32_t name = interner_find(&formulas->names, bytes_of_text(metric->key));
		if (name && is_missing[name]) {
			is_missing[name] = false;
			vector_push(&ratios->inputs,
				    (struct ratio_input){name, metric - ratios->metrics->items});
		}
	}
	formulas_spread(formulas, is_missing);
	return is_missing;
}

static void offer(struct ratios *ratios, const bool *is_missing, struct ratio ratio)
{
	ratio.name = interner_find(&ratios->formulas.names, bytes_of_text(ratio.key));
	if (!is_missing[ratio.name])
		vector_push(ratios, ratio);
}

struct error *ratios_init(struct ratios *ratios, const char *of_pipeline,
			  const struct metrics *metrics)
{
	*ratios = (struct ratios){.metrics = metrics};
	TRY(formulas_add(&ratios->formulas, built_in));
	TRY(formulas_add(&ratios->formulas, of_pipeline ?: ""));
	const bool *is_missing = find_inputs(ratios);
	offer(ratios, is_missing, (struct ratio){RATIO_CPI, "CPI", "", .node = NODE_COUNT});
	offer(ratios, is_missing, (struct ratio){RATIO_IPC, "IPC", "", .node = NODE_COUNT});
	offer(ratios, is_missing,
	      (struct ratio){RATIO_LATENCY, "Latency", "cycles", .node = NODE_COUNT});
	array_each(ratio, ((const struct ratio[]){{RATIO_DEVICE_TIME, "Each", UNIT_SECONDS},
						  {RATIO_QUEUE_DELAY, "Queued for", UNIT_SECONDS},
						  {RATIO_BANDWIDTH, "Bandwidth", UNIT_BYTES "/s"}}))
		offer(ratios, is_missing,
		      (struct ratio){ratio->key, ratio->title, ratio->unit, .node = NODE_COUNT,
				     .is_of_devices = true});
	for (size_t kind = 0; kind < CORE_KIND_COUNT; kind++)
		for (enum pipeline_node node = 0; node < NODE_COUNT; node++)
			offer(ratios, is_missing,
			      (struct ratio){arena_format(&ratios->arena, "%s%s",
							  core_kind(kind)->prefix,
							  pipeline_node(node)->key),
					     arena_format(&ratios->arena, "%s%s",
							  pipeline_node(node)->title,
							  core_kind(kind)->title),
					     UNIT_PERCENT, .node = node, kind});
	return NULL;
}

void ratios_deinit(struct ratios *ratios)
{
	vector_free(ratios);
	formulas_deinit(&ratios->formulas);
	vector_free(&ratios->inputs);
	arena_deinit(&ratios->arena);
}

/* As if samples came at random. Where none came, there may be nearly one's worth. */
static double standard_error(const struct metrics *metrics, const uint64_t *amounts,
			     const uint64_t *totals, uint32_t metric)
{
	uint32_t samples = metrics->items[metric].samples;
	if (!samples || totals[samples] == totals[metric])
		return 0;
	return amounts[samples]
		       ? (double)amounts[metric] / sqrt((double)amounts[samples])
		       : (double)totals[metric] / (double)MAX(totals[samples], UINT64_C(1));
}

static bool has_few_samples(const struct ratios *ratios, const uint64_t *amounts)
{
	vector_each(input, &ratios->inputs)
		if (amounts[input->metric] &&
		    !amount_is_rough(ratios->metrics, amounts, input->metric))
			return false;
	return true;
}

/* Moves each input by its standard error, and adds up the squares of what that does. */
static void add_variances(const struct ratios *ratios, const uint64_t *amounts,
			  const uint64_t *totals, double *values, const struct estimate *estimates,
			  double *variances)
{
	vector_each(input, &ratios->inputs) {
		double error = standard_error(ratios->metrics, amounts, totals, input->metric);
		values[input->name] += error;
		formulas_evaluate(&ratios->formulas, values);
		values[input->name] = (double)amounts[input->metric];
		for (size_t i = 0; i < ratios->count; i++)
			variances[i] += pow(values[ratios->items[i].name] - estimates[i].value, 2);
	}
}

void ratios_estimate(const struct ratios *ratios, const uint64_t *amounts, const uint64_t *totals,
		     struct estimate *estimates)
{
	if (!ratios->count)
		return;
	size_t names = formulas_name_count(&ratios->formulas);
	AUTO_FREE double *values = must_calloc(names + ratios->count, sizeof(*values));
	double *variances = values + names;
	vector_each(input, &ratios->inputs)
		values[input->name] = (double)amounts[input->metric];
	formulas_evaluate(&ratios->formulas, values);
	for (size_t i = 0; i < ratios->count; i++)
		estimates[i].value = values[ratios->items[i].name];
	bool are_all_rough = has_few_samples(ratios, amounts);
	if (!are_all_rough)
		add_variances(ratios, amounts, totals, values, estimates, variances);
	for (size_t i = 0; i < ratios->count; i++) {
		double value = estimates[i].value;
		bool is_node = ratios->items[i].node != NODE_COUNT;
		bool is_rough =
			are_all_rough ||
			2 * sqrt(variances[i]) > (is_node ? ROUGH_SHARE : ROUGH_PART * value);
		estimates[i] = (struct estimate){is_node ? 100 * value : value,
						 is_rough && !isnan(value) &&
							 !ratios->items[i].is_of_devices};
	}
}

/* With a sample for each event, it is exact. */
bool amount_is_rough(const struct metrics *metrics, const uint64_t *amounts, uint32_t metric)
{
	uint32_t samples = metrics->items[metric].samples;
	return samples && amounts[samples] < FEW_SAMPLES && amounts[metric] > amounts[samples];
}
