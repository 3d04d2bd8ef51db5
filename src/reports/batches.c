#include "reports/batches.h"

#include <errno.h>

#include "base/parallel.h"

enum {
	CELLS_PER_BATCH = 1 << 15
};

struct batches {
	FILE *out;
	row_putter *put_row;
	void *context;
	size_t rows, rows_per_batch;
	_Atomic int failure; /* an errno */
	struct {
		char gap_to_last[GAP_BETWEEN_WORKERS];
		struct buffer text;
	} workers[MOST_WORKERS];
};

static void put_batch(void *context, size_t worker, size_t index)
{
	struct batches *batches = context;
	size_t end =
		batches->failure ? 0 : MIN(batches->rows, (index + 1) * batches->rows_per_batch);
	for (size_t row = index * batches->rows_per_batch; row < end; row++)
		batches->put_row(batches->context, worker, row, &batches->workers[worker].text);
}

static void write_batch(void *context, size_t worker)
{
	struct batches *batches = context;
	struct buffer *text = &batches->workers[worker].text;
	if (text->count && !batches->failure &&
	    fwrite(text->items, 1, text->count, batches->out) < text->count)
		batches->failure = errno;
	text->count = 0;
}

void batches_write(FILE *out, const struct table *table, row_putter *put_row, void *context)
{
	struct batches batches = {out, put_row, context, table_row_count(table),
				  1 + CELLS_PER_BATCH / (table->columns.count ?: 1)};
	parallel_in_turn((batches.rows + batches.rows_per_batch - 1) / batches.rows_per_batch,
			 put_batch, write_batch, &batches);
	array_each(worker, batches.workers)
		buffer_deinit(&worker->text);
	errno = batches.failure ?: errno;
}

void batches_visit(const struct table *table, row_putter *visit_row, void *context)
{
	batches_write(NULL, table, visit_row, context);
}
