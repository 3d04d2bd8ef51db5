/* A capture, perf.data, pprof, folded stacks or a trace of XRT's, all the way to the reports. */
#include "harness.h"

#include "binary/elf_file.h"
#include "import/import.h"
#include "run/intake.h"
#include "run/result.h"

/* Reading the symbols of this machine's kernel and C library would take most of the time. */
static struct error *accept_as_foreign(void *intake, const struct record *record, int fd)
{
	struct record foreign = *record;
	struct code_object *object = &foreign.object.object;
	if (record->type == RECORD_OBJECT &&
	    (object->kind == OBJECT_NATIVE || object->kind == OBJECT_KERNEL)) {
		object->build_id = BYTES_LITERAL("of another machine");
		close_descriptor(&fd);
	}
	return intake_sink(intake).accept(intake, &foreign, fd);
}

static struct error *import(void)
{
	const struct symbol_search search = {.offline = true, .omit_sources = true};
	AUTO(intake) struct intake intake = {"result", "input", &search};
	TRY(import_file(&(struct import_request){"input", &search},
			(struct record_sink){&intake, accept_as_foreign}));
	return intake_finish(&intake);
}

static struct error *report(size_t choice)
{
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, "result"));
	report_everything(&result.profile, choice);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	elf_library_init();
	unlink("result/result.db");
	write_file("input", bytes_of(data, size));
	error_free(import() ?: report(size));
	return 0;
}
