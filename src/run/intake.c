#include "run/intake.h"

#include "analyses/imported.h"
#include "store/write.h"

enum {
	RECORDS_BETWEEN_NAMINGS = 1 << 12,
	RECORDS_BETWEEN_COMMITS = 1 << 20,
	PATIENCE_MS = 10,
};

static struct error *begin(struct intake *intake)
{
	struct new_result result;
	TRY(result_folder_claim(intake->folder, imported_analysis.suffix, (struct rank){0},
				&intake->arena, &result));
	intake->result = result;
	TRY(store_create(result.pinned_path, result.shown_path, &intake->store));
	const struct fact facts[] = {
		{fact_name(FACT_attune_version), ATTUNE_VERSION},
		{fact_name(FACT_analysis), imported_analysis.name},
		{fact_name(FACT_imported_from), intake->source},
		{fact_name(FACT_sources_omitted), .number = intake->search->omit_sources}};
	array_each(fact, facts)
		store_put_fact(intake->store, fact);
	return ingest_init(&intake->ingest, intake->store, intake->search, false);
}

static struct error *accept(void *context, const struct record *record, int fd)
{
	struct intake *intake = context;
	AUTO_CLOSE int file = fd;
	if (!intake->ingest.namer)
		TRY(begin(intake));
	TRY(ingest_record(&intake->ingest, record, take_descriptor(&file)));
	if (++intake->records % RECORDS_BETWEEN_NAMINGS == 0)
		ingest_name_frames(&intake->ingest, 0);
	return intake->records % RECORDS_BETWEEN_COMMITS ? NULL
							 : ingest_commit(&intake->ingest, false);
}

struct record_sink intake_sink(struct intake *intake)
{
	return (struct record_sink){intake, accept};
}

struct error *intake_finish(struct intake *intake)
{
	while (!ingest_name_frames(&intake->ingest, PATIENCE_MS))
		ingest_store_names(&intake->ingest);
	TRY(ingest_commit(&intake->ingest, true));
	store_close(intake->store);
	intake->store = NULL;
	intake->is_complete = true;
	return NULL;
}

void intake_deinit(struct intake *intake)
{
	ingest_deinit(&intake->ingest);
	store_close(intake->store);
	if (intake->result.folder)
		result_folder_release(&intake->result, !intake->is_complete);
	arena_deinit(&intake->arena);
}
