#include "import/perf/fields.h"

/* These are newer than some systems' headers. */
enum {
	READING_HAS_LOSSES = 1 << 4,
	BRANCHES_HAVE_COUNTERS = 1 << 19,
};

static size_t size_of_words(uint64_t fields, uint64_t wanted)
{
	return __builtin_popcountll(fields & wanted) * sizeof(uint64_t);
}

static uint64_t word_at(struct bytes body, uint64_t offset)
{
	struct cursor cursor = cursor_at(body, offset);
	return take_u64(&cursor);
}

/* All events of a recording have it in the same place, or none could be told from another. */
static uint64_t id_of_record(uint64_t fields, struct perf_record record)
{
	bool is_first = fields & PERF_SAMPLE_IDENTIFIER;
	if (record.type == PERF_RECORD_SAMPLE)
		return word_at(record.body,
			       is_first ? 0
					: size_of_words(fields, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
									PERF_SAMPLE_TIME |
									PERF_SAMPLE_ADDR));
	return word_at(record.body,
		       record.body.size - sizeof(uint64_t) -
			       (is_first ? 0
					 : size_of_words(fields,
							 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
}

struct recorded_origin origin_of_record(const struct recording *recording,
					struct perf_record record)
{
	struct recorded_event *event = recording->events.items;
	bool is_sample = record.type == PERF_RECORD_SAMPLE;
	if (recording->events.count > 1)
		event = recording_event(recording,
					id_of_record(event->attributes.sample_type, record))
				?: is_sample ? NULL
					     : event;
	uint64_t fields = event ? event->attributes.sample_type : 0;
	if (!(fields & PERF_SAMPLE_TIME) || (!is_sample && !event->attributes.sample_id_all))
		return (struct recorded_origin){event};
	uint64_t offset =
		is_sample ? size_of_words(fields,
					  PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
			  : record.body.size -
				    size_of_words(fields, PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
								  PERF_SAMPLE_STREAM_ID |
								  PERF_SAMPLE_CPU |
								  PERF_SAMPLE_IDENTIFIER);
	return (struct recorded_origin){event, word_at(record.body, offset)};
}

static uint64_t take_word_if(struct cursor *body, uint64_t is_there)
{
	return is_there ? take_u64(body) : 0;
}

static struct bytes take_array(struct cursor *body, uint64_t count, size_t size)
{
	return take_bytes(body, MIN(count, (uint64_t)UINT32_MAX) * size);
}

static void take_readings(struct cursor *body, uint64_t format, struct recorded_sample *sample)
{
	size_t of_times = size_of_words(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
							PERF_FORMAT_TOTAL_TIME_RUNNING);
	size_t size = sizeof(uint64_t) + size_of_words(format, PERF_FORMAT_ID | READING_HAS_LOSSES);
	if (!(format & PERF_FORMAT_GROUP)) {
		take_bytes(body, size + of_times);
		return;
	}
	uint64_t count = take_u64(body);
	take_bytes(body, of_times);
	struct bytes readings = take_array(body, count, size);
	sample->readings = format & PERF_FORMAT_ID ? readings : (struct bytes){0};
	sample->reading_size = size;
}

static void skip_branches(struct cursor *body, uint64_t format)
{
	uint64_t count = take_u64(body);
	take_word_if(body, format & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_array(body, count,
		   sizeof(struct perf_branch_entry) +
			   size_of_words(format, BRANCHES_HAVE_COUNTERS));
}

bool sample_of_record(const struct perf_event_attr *attributes, struct bytes bytes,
		      struct recorded_sample *sample)
{
	uint64_t fields = attributes->sample_type;
	struct cursor body = cursor_at(bytes, size_of_words(fields, PERF_SAMPLE_IDENTIFIER));
	*sample = (struct recorded_sample){take_word_if(&body, fields & PERF_SAMPLE_IP)};
	uint64_t ids = take_word_if(&body, fields & PERF_SAMPLE_TID);
	sample->pid = ids;
	sample->tid = ids >> 32;
	take_bytes(&body, size_of_words(fields, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
							PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	sample->cpu = take_word_if(&body, fields & PERF_SAMPLE_CPU);
	sample->period = fields & PERF_SAMPLE_PERIOD ? take_u64(&body)
			 : attributes->freq	     ? 0
						     : attributes->sample_period;
	if (fields & PERF_SAMPLE_READ)
		take_readings(&body, attributes->read_format, sample);
	sample->chain = take_array(&body, take_word_if(&body, fields & PERF_SAMPLE_CALLCHAIN),
				   sizeof(uint64_t));
	if (fields & PERF_SAMPLE_RAW)
		take_bytes(&body, take_u32(&body));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, attributes->branch_sample_type);
	sample->register_abi = take_word_if(&body, fields & PERF_SAMPLE_REGS_USER);
	if (sample->register_abi)
		sample->registers =
			take_bytes(&body, size_of_words(attributes->sample_regs_user, UINT64_MAX));
	struct bytes room = take_bytes(&body, take_word_if(&body, fields & PERF_SAMPLE_STACK_USER));
	sample->stack = bytes_up_to(room, take_word_if(&body, room.size));
	sample->fills_stack = room.size && sample->stack.size == room.size;
	return !body.failed;
}
