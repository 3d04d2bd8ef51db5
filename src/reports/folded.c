#include "reports/folded.h"

#include <inttypes.h>

#include "reports/display.h"

struct folded_line {
	const char *stack;
	uint64_t value;
};

/* The format has no escapes, so what would end a frame or a line is replaced. */
static const char *frame_text(struct arena *arena, const char *name)
{
	char *text = arena_strdup(arena, text_printable(arena, name));
	for (char *semicolon = text; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	return text;
}

static void put_thread(const struct profile *profile, thread_id id, struct buffer *stack)
{
	AUTO(arena) struct arena arena = {0};
	const struct profile_thread *thread = &profile->threads.items[id];
	const struct profile_process *process = &profile->processes.items[thread->process];
	put_format(stack, "%s (pid %" PRIu32 ");%s (tid %" PRIu32 ");",
		   frame_text(&arena, process->name), process->pid,
		   frame_text(&arena, thread->name), thread->tid);
}

static int by_stack(const void *left, const void *right)
{
	const struct folded_line *a = left, *b = right;
	return strcmp(a->stack, b->stack);
}

void folded_write(FILE *out, const struct selection *selection, bool with_threads)
{
	const struct profile *profile = selection->profile;
	AUTO(arena) struct arena arena = {0};
	const char **frames = ARENA_NEW(&arena, const char *, profile->functions.count);
	for (size_t id = 0; id < profile->functions.count; id++)
		frames[id] = frame_text(&arena, profile->functions.items[id].name);

	AUTO(interner) struct interner stacks = {0};
	AUTO_VECTOR VECTOR(struct folded_line) lines = {0};
	AUTO_VECTOR step_list path = {0};
	AUTO(buffer) struct buffer stack = {0};
	vector_each(bucket, &selection->buckets) {
		if (!bucket_lead(selection, bucket))
			continue;
		selection_folded_path(selection, bucket, &path);
		stack.count = 0;
		if (with_threads)
			put_thread(profile, selection->contexts.items[bucket->context].thread,
				   &stack);
		vector_each(step, &path) {
			put_text(&stack, frames[step_function(profile, step)]);
			put_u8(&stack, ';');
		}
		uint32_t id = interner_add(&stacks, bytes_of(stack.items, stack.count - 1), NULL);
		vector_extend_to(&lines, id);
		lines.items[id - 1].stack = (const char *)interner_key(&stacks, id).data;
		metrics_combine(&profile->metrics, selection->metric, &lines.items[id - 1].value,
				bucket_lead(selection, bucket));
	}
	vector_sort(&lines, by_stack);
	uint64_t unit =
		metric_column_type(&profile->metrics.items[selection->metric]) == COLUMN_TIME ? 1000
											      : 1;
	vector_each(line, &lines)
		fprintf(out, "%s %" PRIu64 "\n", line->stack, (line->value + unit / 2) / unit);
}
