#include "analyses/io.h"

#include "analyses/culprit.h"

enum {
	MANY_CALLS = 1000,
	SMALL_CALL_BYTES = 512,
};

static uint64_t amount_of_file(const struct study *study, const char *metric, uint64_t file)
{
	AUTO(ranking) struct ranking files = {0};
	rank_values(study, metric, KEY_file, &files);
	return map_get(&files.weights, file);
}

static uint64_t bytes_of_file(const struct study *study, uint64_t file)
{
	return amount_of_file(study, METRIC_READ_BYTES, file) +
	       amount_of_file(study, METRIC_WRITTEN_BYTES, file);
}

static void cite(const struct study *study, const char *metric, const char *file)
{
	struct evidence evidence = {"bottom-up", .metric = metric,
				    .filter = STUDY_TEXT(study, "file=%s", file)};
	study_point_to(study, evidence);
}

static void find_slowest_file(const struct study *study)
{
	AUTO(ranking) struct ranking files = {0};
	rank_values(study, METRIC_IO_TIME, KEY_file, &files);
	uint64_t elapsed = selection_elapsed_time(study->selection);
	if (percent_of(files.total, elapsed) < NOTABLE_PERCENT) {
		findings_add(study->findings, "I/O calls take little of the time",
			     STUDY_TEXT(study,
					"They take %.3f s in %.3f s. Waiting in poll or epoll is "
					"not among them: 'attune collect threading' shows that.",
					ns_to_seconds(files.total), ns_to_seconds(elapsed)));
		return;
	}
	const char *name = study->profile->subjects.items[files.best].name;
	struct culprit culprit =
		culprit_of(study, METRIC_IO_TIME, &(struct pin){KEY_file, files.best});
	findings_add(
		study->findings,
		STUDY_TEXT(study, "%s takes %.0f%% of the I/O time", name,
			   percent_of(files.best_weight, files.total)),
		STUDY_TEXT(
			study, "That is %.3f s in %s calls, which move %s. The most comes from %s.",
			ns_to_seconds(files.best_weight),
			text_of_count(study->arena,
				      amount_of_file(study, METRIC_IO_CALLS, files.best)),
			text_of_size(study->arena, (double)bytes_of_file(study, files.best), "B"),
			culprit_place(study, &culprit)));
	cite(study, NULL, name);
}

static void find_small_calls(const struct study *study)
{
	AUTO(ranking) struct ranking files = {0}, bytes = {0};
	vector_each(bucket, &study->selection->buckets) {
		uint64_t calls = bucket_amount(study, bucket, METRIC_IO_CALLS);
		uint64_t moved = bucket_amount(study, bucket, METRIC_READ_BYTES) +
				 bucket_amount(study, bucket, METRIC_WRITTEN_BYTES);
		if (moved && moved < calls * SMALL_CALL_BYTES) {
			ranking_add(&files, bucket_value(study, bucket, KEY_file), calls);
			ranking_add(&bytes, bucket_value(study, bucket, KEY_file), moved);
		}
	}
	if (files.best_weight < MANY_CALLS)
		return;
	double size = (double)map_get(&bytes.weights, files.best) / (double)files.best_weight;
	const char *name = study->profile->subjects.items[files.best].name;
	struct culprit culprit =
		culprit_of(study, METRIC_IO_CALLS, &(struct pin){KEY_file, files.best});
	findings_add(study->findings, STUDY_TEXT(study, "%s is used in small pieces", name),
		     STUDY_TEXT(study,
				"%s calls move %s each on average, the most from %s. Buffer them.",
				text_of_count(study->arena, files.best_weight),
				text_of_size(study->arena, size, "B"),
				culprit_place(study, &culprit)));
	cite(study, METRIC_IO_CALLS, name);
}

static void find(const struct study *study)
{
	find_slowest_file(study);
	find_small_calls(study);
}

static const char *lead(const struct profile *profile)
{
	return metrics_find(&profile->metrics, METRIC_IO_TIME) ? METRIC_IO_TIME : NULL;
}

const struct analysis io_analysis = {
	.name = "io",
	.suffix = "io",
	.purpose = "time, calls and bytes of reading and writing, by file or socket and by stack",
	.plan = {.interval = NS_PER_MS, .records_io = true},
	.metric = METRIC_CPU_TIME,
	.groupings = (const char *const[]){"file,function", "function,file", "function",
					   "thread,file,function", "process,file,function", NULL},
	.find = find,
	.blames_callers = true,
	.lead = lead,
};
