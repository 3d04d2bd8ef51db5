/* CUPTI's records of what the devices did. Newer versions of them only add fields at the end. */
#include "agent/devices/cuda.h"

/* A buffer comes back when it is full, so a small one keeps the result up to date. */
enum {
	BUFFER_SIZE = 256 << 10
};

static enum device_work work_of_copy(CUpti_ActivityMemcpyKind kind)
{
	switch (kind) {
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
		return WORK_TO_DEVICE;
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
		return WORK_FROM_DEVICE;
	case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
		return WORK_COPY;
	default:
		return WORK_ON_DEVICE;
	}
}

#define COMPLETION_OF(record, kind)                                                      \
	((struct agent_completion){                                                      \
		(record)->correlationId, .start = (record)->start, .end = (record)->end, \
		.work = {kind, .queue = {device, (record)->deviceId, true, (record)->streamId}}})

static void tell_kernel(const struct agent_thread *thread, const CUpti_ActivityKernel9 *kernel,
			uint32_t device)
{
	struct agent_completion done = COMPLETION_OF(kernel, WORK_KERNEL);
	done.queued = kernel->queued;
	done.submitted = kernel->submitted;
	done.work.name = name_id(thread, name_of_text(kernel->name));
	const int32_t grid[] = {kernel->gridX, kernel->gridY, kernel->gridZ},
		      block[] = {kernel->blockX, kernel->blockY, kernel->blockZ};
	for (size_t i = 0; i < ARRAY_SIZE(grid); i++) {
		done.work.all_items[i] = (uint64_t)grid[i] * block[i];
		done.work.group_items[i] = block[i];
	}
	devices_tell_completion(done);
}

static void tell_transfer(struct agent_completion done, uint64_t bytes)
{
	done.work.bytes = bytes;
	devices_tell_completion(done);
}

static void tell_record(const struct agent_thread *thread, const CUpti_Activity *record)
{
	uint32_t device = name_id(thread, name_of_text("CUDA device"));
	const CUpti_ActivityMemcpy5 *copy = (const void *)record;
	const CUpti_ActivityMemcpyPtoP4 *between = (const void *)record;
	const CUpti_ActivityMemset4 *fill = (const void *)record;
	if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
		tell_kernel(thread, (const void *)record, device);
	else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
		tell_transfer(COMPLETION_OF(copy, work_of_copy(copy->copyKind)), copy->bytes);
	else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
		tell_transfer(COMPLETION_OF(between, WORK_ON_DEVICE), between->bytes);
	else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
		tell_transfer(COMPLETION_OF(fill, WORK_FILL), fill->bytes);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
	*buffer = map_memory(BUFFER_SIZE);
	*size = *buffer ? BUFFER_SIZE : 0;
	*most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
			size_t filled)
{
	const struct agent_thread *thread = thread_current();
	CUpti_Activity *record = NULL;
	while (thread && filled &&
	       cupti.ActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS)
		tell_record(thread, record);
	size_t dropped = 0;
	if (thread &&
	    cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
		SHARED_ADD(agent_link.memory->losses[LOSS_OF_OPERATIONS], dropped);
	if (buffer)
		SYSTEM_CALL(munmap, (long)buffer, size);
}

CUptiResult cuda_start_activities(void)
{
	/* Without this, a kernel is taken as queued when it was launched. */
	cupti.ActivityEnableLatencyTimestamps(true);
	return cupti.ActivityRegisterTimestampCallback(agent_clock)
		       ?: cupti.ActivityRegisterCallbacks(give_buffer, take_buffer)
		       ?: cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
		       ?: cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY)
		       ?: cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2)
		       ?: cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
}
