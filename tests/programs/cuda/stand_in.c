/*
 * Stands in for CUDA's driver and for CUPTI, as far as their documents say how those behave. Its
 * device is a timetable: each command starts when the last has ended.
 */
#include "stand_in.h"

#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	LAUNCH = 1,
	COPY,
	SYNCHRONIZE,
	LOAD,
	OTHER,
	CALL_COUNT,
	RECORD_SIZE = 512,
};

static const char *const names[][CALL_COUNT] = {
	{"", "cuLaunchKernel", "cuMemcpyDtoH_v2", "cuCtxSynchronize", "cuModuleLoadData",
	 "cuGraphAddMemcpyNode"},
	{"", "cudaLaunchKernel_v7000", "cudaMemcpy_v3020", "cudaDeviceSynchronize_v3020", "", ""}};

static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static CUpti_TimestampCallbackFunc timestamp;
static _Bool is_enabled[2][CALL_COUNT], is_recorded[CUPTI_ACTIVITY_KIND_COUNT];
static uint8_t *buffer;
static size_t room, filled, dropped;
static uint32_t correlation;
static uint64_t busy_until;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
	*handle = data;
	subscriber = callback;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
	return handle ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
	if (id >= CALL_COUNT)
		return CUPTI_ERROR_INVALID_PARAMETER;
	*name = names[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id];
	return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
				CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	is_enabled[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id] = enable;
	return cuptiUnsubscribe(handle);
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
	is_recorded[kind] = 1;
	return timestamp && request_buffer ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_INITIALIZED;
}

CUptiResult cuptiActivityEnableLatencyTimestamps(uint8_t enable)
{
	return enable ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
					   CUpti_BuffersCallbackCompleteFunc complete)
{
	request_buffer = request;
	complete_buffer = complete;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback)
{
	timestamp = callback;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *start, size_t size, CUpti_Activity **record)
{
	uint8_t *next = *record ? (uint8_t *)*record + RECORD_SIZE : start;
	*record = (CUpti_Activity *)next;
	return next < start + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
	*count = context || stream ? 0 : dropped;
	dropped = 0;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
	if (buffer && (flag || timestamp() >= busy_until)) {
		complete_buffer(NULL, 0, buffer, room, filled);
		buffer = NULL;
	}
	return CUPTI_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void record(const void *activity, size_t size)
{
	if (!is_recorded[((const CUpti_Activity *)activity)->kind])
		return;
	if (buffer && filled + RECORD_SIZE > room)
		cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	if (!buffer) {
		request_buffer(&buffer, &room, &(size_t){0});
		filled = 0;
	}
	memcpy(buffer + filled, activity, size);
	filled += RECORD_SIZE;
}

static uint64_t occupy(uint64_t length)
{
	uint64_t start = now() + 10000;
	start = start > busy_until ? start : busy_until;
	busy_until = start + length;
	return start;
}

/* The runtime's call goes around the driver's, and both have one number. */
static void call_back(CUpti_ApiCallbackSite site, uint32_t id)
{
	static uint64_t own_data[2];
	correlation += site == CUPTI_API_ENTER;
	for (int turn = 0; turn < 2; turn++) {
		int is_of_runtime = turn == (site != CUPTI_API_ENTER);
		CUpti_CallbackData data = {site, names[is_of_runtime][id],
					   .correlationData = &own_data[is_of_runtime],
					   .correlationId = correlation};
		if (is_enabled[is_of_runtime][id])
			subscriber(NULL,
				   is_of_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API
						 : CUPTI_CB_DOMAIN_DRIVER_API,
				   id, &data);
	}
}

void stand_in_start(void)
{
	const char *path = getenv("CUDA_INJECTION64_PATH");
	void *library = path ? dlopen(path, RTLD_NOW) : NULL;
	int (*start)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
	if (!start || !start())
		abort();
	call_back(CUPTI_API_ENTER, LOAD);
	nanosleep(&(struct timespec){0, 20000000}, NULL);
	call_back(CUPTI_API_EXIT, LOAD);
	call_back(CUPTI_API_ENTER, OTHER);
	call_back(CUPTI_API_EXIT, OTHER);
}

void stand_in_launch(const char *name, unsigned microseconds, unsigned times)
{
	call_back(CUPTI_API_ENTER, LAUNCH);
	for (uint64_t queued = now(); times--;) {
		uint64_t start = occupy(microseconds * UINT64_C(1000));
		CUpti_ActivityKernel10 kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
						 .start = start,
						 .end = busy_until,
						 .deviceId = 1,
						 .streamId = 7,
						 .gridX = 4,
						 .gridY = 2,
						 .gridZ = 1,
						 .blockX = 32,
						 .blockY = 8,
						 .blockZ = 1,
						 .correlationId = correlation,
						 .name = name,
						 .queued = queued,
						 .submitted = queued + 2000};
		record(&kernel, sizeof(kernel));
	}
	call_back(CUPTI_API_EXIT, LAUNCH);
}

/* As CUDA does by default, it spins. */
static void await_device(void)
{
	while (now() < busy_until)
		continue;
}

void stand_in_copy_back(unsigned bytes, unsigned microseconds)
{
	call_back(CUPTI_API_ENTER, COPY);
	uint64_t start = occupy(microseconds * UINT64_C(1000));
	CUpti_ActivityMemcpy6 copy = {CUPTI_ACTIVITY_KIND_MEMCPY,
				      CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
				      .bytes = bytes,
				      .start = start,
				      .end = busy_until,
				      .deviceId = 1,
				      .streamId = 7,
				      .correlationId = correlation};
	record(&copy, sizeof(copy));
	await_device();
	call_back(CUPTI_API_EXIT, COPY);
}

void stand_in_synchronize(unsigned records_to_drop)
{
	call_back(CUPTI_API_ENTER, SYNCHRONIZE);
	dropped += records_to_drop;
	await_device();
	call_back(CUPTI_API_EXIT, SYNCHRONIZE);
}
