#include "run/rank.h"

#include <poll.h>

#include "base/clock.h"
#include "base/text.h"
#include "run/result_folder.h"
#include "store/part.h"

#define PATIENCE (10 * NS_PER_SECOND)

enum {
	CHECK_PERIOD_MS = 50
};

/* Slurm comes last, as the others start their own daemons through it. */
static const struct {
	const char *number, *count, *job[2];
} launchers[] = {
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}},
	{"PMI_RANK", "PMI_SIZE", {"PMI_JOBID"}},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

static bool read_number(const char *variable, uint32_t *number)
{
	const char *text = getenv(variable) ?: "";
	size_t digits = strspn(text, "0123456789");
	*number = strtoul(text, NULL, 10);
	return digits && digits < 10 && !text[digits];
}

struct rank rank_of_this_process(struct arena *arena)
{
	array_each(launcher, launchers) {
		struct rank rank;
		if (!read_number(launcher->number, &rank.number) ||
		    !read_number(launcher->count, &rank.count))
			continue;
		AUTO(buffer) struct buffer job = {0};
		put_format(&job, "of %u", rank.count);
		array_each(variable, launcher->job)
			put_format(&job, " %.64s", (*variable ? getenv(*variable) : NULL) ?: "");
		rank.job = key_of_name(arena, buffer_text(&job));
		return rank.count > 1 ? rank : (struct rank){0};
	}
	return (struct rank){0};
}

static bool is_finished(const char *file)
{
	AUTO(part) struct part part = {0};
	error_free(part_load_facts(&part, file));
	return part.facts[FACT_finished].number;
}

void rank_await_others(const char *folder)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list files = {0};
	error_free(result_folder_list_parts(&folder, &arena, &files));
	uint64_t deadline = clock_now() + PATIENCE;
	vector_each(file, &files)
		while (clock_now() < deadline && !is_finished(*file))
			poll(NULL, 0, CHECK_PERIOD_MS);
}
