#include "analyses/summary.h"

#include <math.h>

#include "analyses/managed.h"
#include "analyses/task_findings.h"
#include "base/text.h"
#include "query/counters.h"
#include "query/devices/views.h"
#include "query/parallel/ranks.h"
#include "query/parallel/regions.h"
#include "query/views.h"

enum {
	TOP_FUNCTIONS = 10,
	TOP_VALUES = 5
};

static void add_number(struct summary *summary, const char *key, enum column_type type,
		       uint64_t number)
{
	vector_push(&summary->figures, (struct figure){key, type, {.number = number}});
}

static void add_amount(struct summary *summary, const struct metric *metric, uint64_t amount,
		       bool is_foreign)
{
	struct arena *arena = &summary->arena;
	vector_push(&summary->figures,
		    (struct figure){arena_strdup(arena, metric->key),
				    metric_column_type(metric),
				    {.number = amount},
				    (metric->flags || is_foreign) &&
						    !(metric->flags &
						      (SERIES_FEEDS_FORMULAS | SERIES_OF_SUMS)) &&
						    !text_equal(metric->key, METRIC_LOAD_LATENCY)
					    ? arena_strdup(arena, metric->title)
					    : NULL});
}

static void add_text(struct summary *summary, const char *key, const char *text)
{
	if (text)
		vector_push(&summary->figures, (struct figure){key, COLUMN_TEXT, {.text = text}});
}

static void add_fact(struct summary *summary, const struct profile *profile, enum fact_key key,
		     enum column_type type)
{
	const struct fact *fact = profile_fact(profile, key);
	if (type == COLUMN_TEXT)
		add_text(summary, fact_name(key), profile_text(profile, key, &summary->arena));
	else if (fact)
		add_number(summary, fact_name(key), type, fact->number);
}

static void add_thread_counts(struct summary *summary, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	AUTO(map) struct map threads = {0}, processes = {0};
	vector_each(thread, &profile->threads) {
		if (!selection->threads[thread - profile->threads.items].is_present)
			continue;
		/* An exec starts a new thread and process in the record, but not to a user. */
		map_put(&threads, pack_pair(thread->part, thread->tid), true);
		map_put(&processes,
			pack_pair(thread->part, profile->processes.items[thread->process].pid),
			true);
	}
	add_number(summary, "processes", COLUMN_COUNT, processes.count);
	add_number(summary, "threads", COLUMN_COUNT, threads.count);
}

static void add_sample_figures(struct summary *summary, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	add_fact(summary, profile, FACT_interval, COLUMN_TIME);
	uint64_t samples = selection->samples, truncated = selection->truncated_samples;
	uint32_t of_event = profile->metrics.items[selection->metric].samples;
	vector_each(bucket, &selection->buckets) {
		uint64_t count = of_event && !profile->has_cpu_time ? bucket->values[of_event] : 0;
		samples += count;
		truncated += profile_truncation(profile, bucket->stack) ? count : 0;
	}
	add_number(summary, "samples", COLUMN_COUNT, samples);
	add_number(summary, "truncated_samples", COLUMN_COUNT, truncated);
	static const enum fact_key counts[] = {FACT_lost_samples,    FACT_throttled_samples,
					       FACT_thinned_samples, FACT_guessed_samples,
					       FACT_lost_records,    FACT_refused_processes,
					       FACT_shortened_writes};
	array_each(key, counts)
		add_number(summary, fact_name(*key), COLUMN_COUNT, profile_sum(profile, *key));
}

static void add_agent_figures(struct summary *summary, const struct profile *profile)
{
	static const enum fact_key counts[] = {FACT_lost_annotations,	FACT_lost_allocations,
					       FACT_lost_calls,		FACT_lost_operations,
					       FACT_traced_functions,	FACT_untraced_functions,
					       FACT_allocation_interval};
	array_each(key, counts)
		add_fact(summary, profile, *key, COLUMN_COUNT);
	add_fact(summary, profile, FACT_probe_cost, COLUMN_TIME);
	add_fact(summary, profile, FACT_probe_time, COLUMN_TIME);
}

static void add_figures(struct summary *summary, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	add_fact(summary, profile, FACT_analysis, COLUMN_TEXT);
	add_fact(summary, profile, FACT_command, COLUMN_TEXT);
	add_fact(summary, profile, FACT_target, COLUMN_TEXT);
	add_fact(summary, profile, FACT_remote, COLUMN_TEXT);
	add_fact(summary, profile, FACT_target_pid, COLUMN_NUMBER);
	add_fact(summary, profile, FACT_cgroup, COLUMN_TEXT);
	add_fact(summary, profile, FACT_imported_from, COLUMN_TEXT);
	if (profile->has_times || profile->end_time > profile->start_time)
		add_number(summary, "elapsed_time", COLUMN_TIME, selection_elapsed_time(selection));
	add_fact(summary, profile, FACT_paused_time, COLUMN_TIME);
	selection_each_metric(index, selection)
		add_amount(summary, &profile->metrics.items[index], selection->totals[index],
			   profile_is_imported(profile) && index >= profile->metrics.known_count);
	if (profile_fact(profile, FACT_accounted_cpu_time))
		add_number(summary, fact_name(FACT_accounted_cpu_time), COLUMN_TIME,
			   profile_sum(profile, FACT_accounted_cpu_time));
	if (profile->has_times || profile->threads.count > 1)
		add_thread_counts(summary, selection);
	add_text(summary, "engine",
		 profile_text(profile, FACT_engine, &summary->arena) ?: UNKNOWN_NAME);
	add_fact(summary, profile, FACT_engine_refusals, COLUMN_TEXT);
	add_fact(summary, profile, FACT_switches, COLUMN_TEXT);
	if (profile->is_sampled)
		add_sample_figures(summary, selection);
	add_agent_figures(summary, profile);
	bool is_finished = profile_sum(profile, FACT_finished) == profile->parts.count;
	add_text(summary, "end_reason",
		 is_finished ? profile_text(profile, FACT_end_reason, &summary->arena)
			     : "unfinished");
	add_fact(summary, profile, FACT_exit_status, COLUMN_NUMBER);
	static const enum fact_key texts[] = {FACT_host,	   FACT_cpu_model,
					      FACT_core_kinds,	   FACT_architecture,
					      FACT_kernel_release, FACT_attune_version};
	array_each(key, texts)
		add_fact(summary, profile, *key, COLUMN_TEXT);
	if (profile->parts.count > 1) {
		add_number(summary, "parts", COLUMN_COUNT, profile->parts.count);
		add_number(summary, "hosts", COLUMN_COUNT, profile->host_count);
	}
	add_fact(summary, profile, FACT_cpu_count, COLUMN_COUNT);
	add_fact(summary, profile, FACT_wall_clock_start, COLUMN_NUMBER);
}

static void add_runtime_figures(struct summary *summary, const struct selection *selection)
{
	const char *runtimes = managed_runtimes(selection->profile, &summary->arena);
	if (!runtimes)
		return;
	add_text(summary, "runtimes", runtimes);
	if (!selection->profile->has_cpu_time)
		return;
	struct role_times times = managed_cpu_times(selection);
	for (enum thread_role role = 0; role < ARRAY_SIZE(times.of); role++)
		add_number(summary, arena_format(&summary->arena, "%s_time", role_name(role)),
			   COLUMN_TIME, times.of[role]);
	struct gc_totals pauses = gc_totals_of(selection);
	add_number(summary, "gc_pause_count", COLUMN_COUNT, pauses.count);
	add_number(summary, "gc_pause_time", COLUMN_TIME, pauses.time);
	add_number(summary, "longest_gc_pause", COLUMN_TIME, pauses.longest);
}

/* A long name, as templates have, is no command to type; the hottest function is the default. */
static const char *next_command(struct summary *summary, const char *folder, bool may_omit_function)
{
	enum {
		LONGEST_TYPED_NAME = 60
	};
	struct evidence step = summary->findings.next_step;
	if (summary->findings.next_collection || !step.report)
		return summary->findings.next_collection;
	AUTO(buffer) struct buffer command = {0};
	put_format(&command, "attune report %s -r %s", step.report, folder);
	if (step.metric)
		put_format(&command, " --metric %s", step.metric);
	if (step.group_by)
		put_format(&command, " --group-by %s", step.group_by);
	if (step.filter) {
		put_text(&command, " --filter ");
		put_shell_word(&command, step.filter);
	}
	if (step.slowest)
		put_format(&command, " --slowest %s", step.slowest);
	if (step.function && (strlen(step.function) <= LONGEST_TYPED_NAME || !may_omit_function)) {
		put_text(&command, " --function ");
		put_shell_word(&command, step.function);
	}
	return arena_strdup(&summary->arena, buffer_text(&command));
}

static struct error *add_top_functions(struct summary *summary, const struct selection *selection)
{
	struct query query = *selection->query;
	struct selection limited = *selection;
	query.limit = query.limit ?: TOP_FUNCTIONS;
	/* Callers with no time of their own would only fill the list up. */
	query.min_percent = MAX(query.min_percent, 1e-9);
	const struct analysis *analysis = analysis_of(selection->profile);
	if (analysis && analysis->blames_callers && selection->metric != KNOWN_cpu_time)
		query.call_stack_mode = CALL_STACK_USER_ONLY;
	limited.query = &query;
	return view_flat(&limited, &summary->top);
}

static struct error *add_top_values(const struct selection *selection, enum query_key key,
				    struct table *table)
{
	AUTO(query) struct query query = *selection->query;
	query.group_by = (typeof(query.group_by)){0};
	query.filters = (typeof(query.filters)){0};
	query.pins = (typeof(query.pins)){0};
	query.trail = (typeof(query.trail)){0};
	vector_each(filter, &selection->query->filters)
		vector_push(&query.filters, *filter);
	vector_push(
		&query.filters,
		key == KEY_sync_object
			? (struct filter){KEY_state, true, "idle"}
			: (struct filter){key, true, selection->profile->subjects.items[0].name});
	vector_push(&query.group_by, key);
	query.sort = query.metric = NULL;
	query.limit = query.limit ?: TOP_VALUES;
	query.ignores_stacks = query_is_of_contexts(&query);
	AUTO(selection) struct selection narrowed = {0};
	TRY(selection_init(&narrowed, selection->profile, &query));
	return view_flat(&narrowed, table);
}

static struct error *add_waits(struct summary *summary, const struct selection *selection)
{
	uint64_t idle = 0;
	vector_each(bucket, &selection->buckets)
		if (selection->contexts.items[bucket->context].state == EVENT_STATE_IDLE)
			idle += bucket->values[KNOWN_wait_time];
	add_number(summary, "idle_wait_time", COLUMN_TIME, idle);
	add_number(summary, "estimated_wait_time", COLUMN_TIME, selection->estimated_wait_time);
	add_number(summary, fact_name(FACT_lost_switches), COLUMN_COUNT,
		   profile_sum(selection->profile, FACT_lost_switches));
	add_number(summary, fact_name(FACT_usable_cpus), COLUMN_COUNT,
		   selection->profile->timeline->cpus);
	struct error *refusal = concurrency_check(selection);
	if (!refusal)
		summary->concurrency = concurrency_of(selection);
	error_free(refusal);
	/* Those runtimes spin where it matters, so their waits are mostly of their own threads. */
	const struct analysis *analysis = analysis_of(selection->profile);
	return analysis && analysis->shows_parallel_runtimes
		       ? NULL
		       : add_top_values(selection, KEY_sync_object, &summary->top_waits);
}

static void add_ratios(struct summary *summary, const struct ratios *ratios,
		       const struct estimate *estimates, struct buffer *rough)
{
	vector_each(ratio, ratios) {
		struct estimate estimate = estimates[ratio - ratios->items];
		if (!isnan(estimate.value))
			vector_push(&summary->figures,
				    (struct figure){arena_strdup(&summary->arena, ratio->key),
						    COLUMN_REAL,
						    {.real = estimate.value}});
		if (estimate.is_rough)
			put_format(rough, "%s%s", rough->count ? " " : "", ratio->key);
	}
}

static struct error *add_top_subjects(struct summary *summary, const struct selection *selection)
{
	array_each(key, ((const enum query_key[]){KEY_kernel, KEY_file, KEY_data_object}))
		if (key_is_telling(selection->profile, *key))
			return add_top_values(selection, *key, &summary->top_subjects);
	return NULL;
}

static struct error *add_events(struct summary *summary, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	AUTO(buffer) struct buffer rough = {0};
	metrics_each_named(metric, &profile->metrics)
		if (amount_is_rough(&profile->metrics, selection->totals,
				    metric - profile->metrics.items))
			put_format(&rough, "%s%s", rough.count ? " " : "", metric->key);
	struct estimate *estimates =
		ARENA_NEW(&summary->arena, struct estimate, profile->ratios.count);
	ratios_estimate(&profile->ratios, selection->totals, selection->totals, estimates);
	add_ratios(summary, &profile->ratios, estimates, &rough);
	AUTO(counter_totals) struct counter_totals totals;
	counter_totals_init(&totals, selection);
	vector_each(counter, &totals.counters)
		add_amount(summary, counter, totals.amounts.items[counter - totals.counters.items],
			   false);
	add_ratios(summary, &totals.ratios, totals.estimates, &rough);
	add_text(summary, COLUMN_OF_ROUGH_KEYS,
		 rough.count ? arena_strdup(&summary->arena, buffer_text(&rough)) : NULL);
	add_fact(summary, profile, FACT_pipeline_model, COLUMN_TEXT);
	add_fact(summary, profile, FACT_estimated_io_calls, COLUMN_COUNT);
	add_fact(summary, profile, FACT_lost_io_calls, COLUMN_COUNT);
	TRY(add_top_subjects(summary, selection));
	/* Counters know of no filter. */
	if (profile_fact(profile, FACT_formulas) &&
	    (!totals.ratios.count || !(selection->query->filters.count || selection->query->focus)))
		TRY(view_pipeline(selection, &summary->pipeline));
	return NULL;
}

/* It borrows `query`, and all else of `selection`. */
static struct selection for_short_list(const struct selection *selection, struct query *query)
{
	*query = *selection->query;
	query->limit = query->limit ?: TOP_VALUES;
	query->sort = NULL;
	struct selection limited = *selection;
	limited.query = query;
	return limited;
}

static struct error *add_top_tasks(struct summary *summary, const struct study *study)
{
	const struct selection *selection = study->selection;
	struct error *refusal = check_for_tasks(selection);
	if (refusal) {
		error_free(refusal);
		return NULL;
	}
	AUTO(durations_list) struct durations_list list;
	durations_list_init(&list, selection);
	find_uneven_tasks(study, &list);
	struct query query;
	struct selection limited = for_short_list(selection, &query);
	return durations_list_tabulate(&list, &limited, &summary->top_tasks);
}

static struct error *add_parallel_runtimes(struct summary *summary,
					   const struct selection *selection)
{
	struct query query;
	struct selection limited = for_short_list(selection, &query);
	AUTO(job_times) struct job_times job;
	AUTO(region_times) struct region_times regions;
	job_times_init(&job, selection);
	region_times_init(&regions, selection);
	if (job.ranks.count) {
		add_number(summary, "ranks", COLUMN_COUNT, job.ranks.count);
		add_number(summary, "compute_time", COLUMN_TIME, job.mean.compute);
		add_number(summary, "mpi_time", COLUMN_TIME, job.mean.mpi);
		add_number(summary, "mpi_setup_time", COLUMN_TIME, job.mean.setup);
		add_number(summary, "mpi_imbalance_time", COLUMN_TIME, job_imbalance(&job));
		TRY(job_times_tabulate(&job, &limited, &summary->top_ranks));
	}
	if (!regions.regions.count)
		return NULL;
	add_number(summary, "serial_time", COLUMN_TIME, regions.serial);
	add_number(summary, "region_time", COLUMN_TIME, regions.elapsed);
	add_number(summary, "potential_gain", COLUMN_TIME, regions.gain);
	return region_times_tabulate(&regions, &limited, &summary->top_regions);
}

static struct error *add_devices(struct summary *summary, const struct selection *selection)
{
	AUTO(device_totals) struct device_totals totals;
	device_totals_init(&totals, selection);
	add_number(summary, "devices", COLUMN_COUNT, totals.used);
	for (enum device_use use = 0; use < USE_COUNT; use++)
		add_number(summary, device_use_series(use)->key, COLUMN_TIME, totals.sum[use]);
	AUTO_VECTOR operation_list operations = {0};
	TRY(selection_list_operations(selection, &operations));
	uint64_t transfers = 0, untimed = 0;
	vector_each(operation, &operations) {
		transfers += (*operation)->is_transfer;
		untimed += (*operation)->is_untimed;
	}
	add_number(summary, "kernel_launches", COLUMN_COUNT, operations.count - transfers);
	add_number(summary, "transfers", COLUMN_COUNT, transfers);
	add_number(summary, "untimed_operations", COLUMN_COUNT, untimed);
	return NULL;
}

struct error *summary_init(struct summary *summary, const struct selection *selection,
			   const char *folder)
{
	*summary = (struct summary){0};
	struct arena *arena = &summary->arena;
	AUTO(buffer) struct buffer word = {0};
	put_shell_word(&word, folder);
	const char *quoted = text_from_bytes(arena, buffer_bytes(&word));
	add_text(summary, "result", text_made_valid(arena, folder));
	add_figures(summary, selection);
	add_runtime_figures(summary, selection);
	if (selection->profile->timeline)
		TRY(add_waits(summary, selection));
	TRY(add_events(summary, selection));
	if (profile_uses_devices(selection->profile))
		TRY(add_devices(summary, selection));
	const struct analysis *analysis = analysis_of(selection->profile);
	if (analysis && analysis->shows_parallel_runtimes)
		TRY(add_parallel_runtimes(summary, selection));
	struct study study = {selection, selection->profile, &summary->findings,
			      &summary->findings.arena};
	if (analysis)
		analysis->find(&study);
	TRY(add_top_tasks(summary, &study));
	summary->next_command = next_command(summary, quoted,
					     !query_is_filtered(selection->query) &&
						     !analysis_lead(selection->profile));
	quality_note_losses(selection, arena, &summary->notes);
	quality_note_run(selection, arena, &summary->notes);
	struct selection timed = *selection;
	timed.metric = timed.metric < selection->profile->metrics.known_count ||
				       !selection->profile->has_cpu_time
			       ? timed.metric
			       : KNOWN_cpu_time;
	list_modules_without_symbols(&timed, quoted, arena, &summary->modules);
	profile_list_marks(selection->profile, &summary->marks);
	return add_top_functions(summary, selection);
}

void summary_deinit(struct summary *summary)
{
	vector_free(&summary->figures);
	findings_deinit(&summary->findings);
	table_deinit(&summary->top);
	table_deinit(&summary->top_waits);
	table_deinit(&summary->top_subjects);
	table_deinit(&summary->top_tasks);
	table_deinit(&summary->top_ranks);
	table_deinit(&summary->top_regions);
	table_deinit(&summary->pipeline);
	vector_free(&summary->marks);
	vector_free(&summary->notes);
	vector_free(&summary->modules);
	arena_deinit(&summary->arena);
}

const union cell *summary_figure(const struct summary *summary, const char *key)
{
	vector_each(figure, &summary->figures)
		if (text_equal(figure->key, key))
			return &figure->value;
	return NULL;
}

struct named_table summary_list_at(const struct summary *summary, size_t index)
{
	const struct named_table lists[] = {{"top_ranks", &summary->top_ranks},
					    {"top_regions", &summary->top_regions},
					    {"top_waits", &summary->top_waits},
					    {"top_subjects", &summary->top_subjects},
					    {"top_tasks", &summary->top_tasks}};
	array_each(list, lists)
		if (list->table->columns.count && !index--)
			return *list;
	return (struct named_table){0};
}
