/*
 * A kept result with one chunk replaced. The input is the result's number, the kind of chunk, and
 * the chunk before it is compressed, since no change would get past zstd's checksum.
 */
#include "harness.h"

#include <glob.h>

#include "store/chunk.h"
#include "store/part.h"

static const char *const replacements[] = {
	"UPDATE event_chunk SET data = ? WHERE rowid = (SELECT min(rowid) FROM event_chunk)",
	"UPDATE stack_chunk SET data = ? WHERE first_id = 1",
	"UPDATE code_chunk SET data = ?",
};

static struct error *report_with(const char *path, const char *replacement, struct bytes plain)
{
	AUTO_FREE char *whole_path = realpath(path, NULL);
	AUTO(store_pointer) struct store *store = NULL;
	promise(!store_open_copy(whole_path, &store));
	AUTO(buffer) struct buffer chunk = {0};
	chunk_compress(store, plain, &chunk);
	database_run(store, replacement, SQL_VALUES(sql_blob(buffer_bytes(&chunk))));
	AUTO(part) struct part part = {0};
	TRY(part_load(&part, store));
	AUTO(profile) struct profile profile = {0};
	TRY(profile_init(&profile, &part, 1));
	report_everything(&profile, plain.size);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static glob_t results;
	promise(results.gl_pathc || glob(GIVEN("*.db"), 0, NULL, &results) == 0);
	if (size > 2)
		error_free(report_with(results.gl_pathv[data[0] % results.gl_pathc],
				       replacements[data[1] % ARRAY_SIZE(replacements)],
				       bytes_of(data + 2, size - 2)));
	return 0;
}
