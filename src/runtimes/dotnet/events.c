#include "runtimes/dotnet/events.h"

#include "runtimes/unicode.h"

void event_batch_add(struct event_batch *batch, struct clr_event event)
{
	event.payload = arena_copy_bytes(&batch->payloads, event.payload);
	batch->size += sizeof(event) + event.payload.size;
	vector_push(&batch->events, event);
}

void event_batch_deinit(struct event_batch *batch)
{
	vector_free(&batch->events);
	arena_deinit(&batch->payloads);
	*batch = (struct event_batch){0};
}

void take_wide_text(struct cursor *cursor, struct buffer *out)
{
	struct bytes text = bytes_after(cursor->bytes, cursor->offset);
	for (text.size = 0; take_u16(cursor);)
		text.size += sizeof(uint16_t);
	if (out)
		put_code_units(out, text, sizeof(uint16_t));
}
