#include "import/formats.h"

enum {
	BYTES_TO_JUDGE_BY = 4096
};

/* A protocol buffer has no mark of its own, but it is full of small numbers. */
static bool is_text(struct bytes bytes)
{
	for (size_t i = 0; i < MIN(bytes.size, (size_t)BYTES_TO_JUDGE_BY); i++)
		if (bytes.data[i] < '\t')
			return false;
	return true;
}

static struct error *refuse_if_known(const struct input *input)
{
	static const struct {
		const char *start, *what, *remedy;
	} kinds[] = {
		{"\xff\xfe", "text in UTF-16", "save it as UTF-8, or: iconv -f UTF-16 -t UTF-8"},
		{"\xfe\xff", "text in UTF-16", "save it as UTF-8, or: iconv -f UTF-16 -t UTF-8"},
		{"2ELIFREP", "a recording of a big-endian machine",
		 "have perf there write folded stacks, and import those"},
		{"PERFFILE", "a recording of perf before Linux 3.3",
		 "have perf write folded stacks, and import those"},
		{"SQLite format 3", "a database, as a result is", "open it with: attune report -r"},
		{"\177ELF", "a program", "profile it with: attune collect hotspots -- PROGRAM"},
		{"PK\3\4", "a zip archive", "unpack it first"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first"},
		{"\xfd"
		 "7zXZ",
		 "compressed with xz", "unpack it first"},
	};
	array_each(kind, kinds)
		if (bytes_start_with(input->bytes, bytes_of_text(kind->start)))
			return error_remedy(error_new("%s is %s", input->name, kind->what), "%s",
					    kind->remedy);
	return NULL;
}

struct error *import_file(const struct import_request *request, struct record_sink sink)
{
	AUTO(input) struct input input = {0};
	TRY(input_open(&input, request->path));
	TRY(refuse_if_known(&input));
	struct error *(*read)(struct transcript *) =
		bytes_start_with(input.bytes, BYTES_LITERAL("PERFILE2"))      ? import_perf_data
		: bytes_start_with(input.bytes, BYTES_LITERAL(CAPTURE_MAGIC)) ? import_capture
		: is_of_xrt(&input)					      ? import_xrt
		: is_text(input.bytes)					      ? import_folded
									      : import_pprof;
	if (request->unit && read != import_folded)
		return error_remedy(error_usage("%s states its own units", input.name),
				    "--unit is for folded stacks; leave it out");
	AUTO(transcript) struct transcript transcript;
	transcript_init(&transcript, request, &input, sink);
	return read(&transcript);
}
