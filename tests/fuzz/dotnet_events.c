/* A stream of .NET's events. It is also the memory in which the code and its headers are sought. */
#include "harness.h"

#include "runtimes/dotnet/activity.h"
#include "runtimes/dotnet/naming.h"
#include "runtimes/dotnet/nettrace.h"

enum {
	PIECE = 3000,
	LOWEST_CODE = 4096,
};

static void hear(struct catalogue *catalogue, struct bodies *bodies, const struct clr_event *event)
{
	const struct compilation *compilation = catalogue_hear(catalogue, event);
	if (!compilation)
		return;
	struct run_addr start = {compilation->start};
	bodies_hear_of(bodies, compilation);
	bodies_locate(bodies, &(struct snapshot){.time = event->time, .weight = 1000000}, start,
		      true, start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	object_id objects = 0;
	AUTO_CLOSE int memory = memory_file(bytes_of(data, size));
	promise(ftruncate(memory, INT64_MAX) == 0);
	struct runtime runtime = {
		.host = attentive_host(&objects), .memory = {memory}, .records_waits = true};
	AUTO(nettrace) struct nettrace stream = {0};
	AUTO(catalogue) struct catalogue catalogue = {0};
	AUTO(bodies) struct bodies bodies = {&runtime, &catalogue};
	AUTO(activity) struct activity activity = {&runtime};
	for (size_t at = 0; at < size; at += PIECE) {
		AUTO(event_batch) struct event_batch batch = {0};
		put_bytes(&stream.unread, bytes_up_to(bytes_of(data + at, size - at), PIECE));
		nettrace_read(&stream, &batch);
		vector_each(event, &batch.events) {
			hear(&catalogue, &bodies, event);
			activity_hear(&activity, event);
		}
		bodies.batch++;
		bodies_locate(&bodies, &(struct snapshot){0}, (struct run_addr){LOWEST_CODE + at},
			      true, (struct run_addr){LOWEST_CODE});
		activity_find_deadlocks(&activity, UINT64_MAX);
	}
	bodies_describe(&bodies, UINT64_MAX, UINT64_MAX);
	bodies_list(&bodies);
	activity_finish(&activity, UINT64_MAX);
	return 0;
}
