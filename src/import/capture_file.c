/* A capture stream that was saved. It needs no rewriting. */
#include "base/cursor.h"
#include "base/text.h"
#include "import/formats.h"

enum {
	PIECE_SIZE = 1 << 20
};

struct relay {
	struct transcript *transcript;
	size_t records;
	bool has_started;
};

static struct error *relay_record(void *context, const struct record *record, int fd)
{
	struct relay *relay = context;
	if (record->type == RECORD_ECHO)
		return NULL;
	struct record_sink sink = relay->transcript->sink;
	TRY(sink.accept(sink.context, record, fd));
	relay->records++;
	if (record->type == RECORD_FACT)
		relay->has_started |= text_equal(record->fact.key, fact_name(FACT_start_time));
	return NULL;
}

struct error *import_capture(struct transcript *transcript)
{
	const struct input *input = transcript->input;
	struct relay relay = {transcript};
	struct error *error = NULL;
	for (struct cursor rest = cursor_over(input->bytes); cursor_left(&rest) && !error;) {
		capture_feed(&transcript->reader,
			     take_bytes(&rest, MIN(cursor_left(&rest), (size_t)PIECE_SIZE)));
		error = capture_pass_on(&transcript->reader,
					(struct record_sink){&relay, relay_record});
	}
	if (error && relay.records == 0 && transcript->reader.past_header)
		return error;
	AUTO_FREE char *problem = must_strdup(error ? error->message : "");
	error_free(error);
	if (!relay.has_started)
		return error_remedy(error_new("%s holds no collection%s%s", input->name,
					      *problem ? ": " : "", problem),
				    "copy it again, or collect again with this release");
	if (!*problem)
		return NULL;
	transcript_note(transcript, "The file was read only in part, as %s.", problem);
	struct fact notes = {fact_name(FACT_import_notes), buffer_text(&transcript->notes)};
	return relay_record(&relay, &(struct record){RECORD_FACT, .fact = notes}, -1);
}
