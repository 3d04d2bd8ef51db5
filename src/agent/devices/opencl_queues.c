/* Turns profiling on for each queue, and hides that from a program that did not ask for it. */
#include "agent/devices/opencl.h"

enum {
	MOST_PROPERTY_WORDS = 32,
	MOST_DEVICES = 256,
	BUCKET_BITS = 8,
};

/* One whose handle is used again is written over. */
struct known_queue {
	struct known_queue *next;
	cl_command_queue handle;
	struct name *device;
	uint32_t device_number, number;
	bool is_forced, has_list;
	size_t word_count;
	cl_queue_properties properties[MOST_PROPERTY_WORDS]; /* as the program gave them */
};

static struct known_queue *buckets[1 << BUCKET_BITS];
static cl_device_id devices[MOST_DEVICES];
static uint32_t queue_count;

static struct known_queue *find(cl_command_queue handle)
{
	struct known_queue *queue = SHARED_LOAD(buckets[bucket_of((uintptr_t)handle, BUCKET_BITS)]);
	while (queue && queue->handle != handle)
		queue = queue->next;
	return queue;
}

static struct name *name_of_device(cl_device_id device)
{
	char text[LONGEST_NAME + 1] = {0};
	opencl.clGetDeviceInfo(device, CL_DEVICE_NAME, LONGEST_NAME, text, NULL);
	return name_of_text(text);
}

static uint32_t count_earlier_namesakes(cl_device_id device, const struct name *name)
{
	static const struct name *names[MOST_DEVICES];
	uint32_t count = 0;
	for (size_t i = 0; i < MOST_DEVICES; i++) {
		cl_device_id found = NULL;
		if (SHARED_SWAP(devices[i], found, device) || found == device) {
			SHARED_STORE(names[i], name);
			break;
		}
		/* Another thread may be about to write it, and more likely than not the same. */
		count += (SHARED_LOAD(names[i]) ?: name) == name;
	}
	return count;
}

static struct known_queue *enrol(cl_command_queue handle)
{
	struct known_queue *queue = find(handle);
	if (!queue && (queue = take_memory(sizeof(*queue)))) {
		struct known_queue **bucket = &buckets[bucket_of((uintptr_t)handle, BUCKET_BITS)];
		*queue = (struct known_queue){NULL, handle, name_of_text(NULL)};
		SHARED_PUSH(*bucket, queue);
	}
	if (!queue)
		return NULL;
	cl_device_id device = NULL;
	opencl.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(device), &device, NULL);
	queue->device = name_of_device(device);
	queue->device_number = count_earlier_namesakes(device, queue->device);
	queue->number = SHARED_ADD(queue_count, 1) + 1;
	queue->is_forced = queue->has_list = false;
	return queue;
}

struct agent_queue opencl_describe_queue(const struct agent_thread *thread, cl_command_queue queue)
{
	/* An extension's function may have made it, behind the layers' backs. */
	const struct known_queue *known = find(queue) ?: enrol(queue);
	return known ? (struct agent_queue){name_id(thread, known->device), known->device_number,
					    .number = known->number}
		     : (struct agent_queue){0};
}

cl_command_queue opencl_queue_of_event(cl_event event)
{
	cl_command_queue queue = NULL;
	opencl.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(queue), &queue, NULL);
	return queue;
}

static bool should_force(cl_command_queue_properties flags)
{
	return !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) && link_open();
}

static cl_command_queue enrolled(cl_command_queue handle)
{
	if (handle)
		enrol(handle);
	return handle;
}

static cl_command_queue create(cl_context context, cl_device_id device,
			       cl_command_queue_properties flags, cl_int *status)
{
	cl_command_queue handle =
		should_force(flags)
			? opencl.clCreateCommandQueue(context, device,
						      flags | CL_QUEUE_PROFILING_ENABLE, status)
			: NULL;
	if (!handle)
		return enrolled(opencl.clCreateCommandQueue(context, device, flags, status));
	struct known_queue *queue = enrol(handle);
	if (queue)
		queue->is_forced = true;
	return handle;
}

static cl_command_queue create_with_list(cl_context context, cl_device_id device,
					 const cl_queue_properties *list, cl_int *status)
{
	cl_queue_properties forced[MOST_PROPERTY_WORDS + 2] = {0};
	size_t count = 0, flags_at = SIZE_MAX;
	for (; list && list[count] && count + 2 < MOST_PROPERTY_WORDS; count += 2) {
		memcpy(forced + count, list + count, 2 * sizeof(*list));
		flags_at = list[count] == CL_QUEUE_PROPERTIES ? count : flags_at;
	}
	flags_at = MIN(flags_at, count);
	bool may_force = !(list && list[count]) && should_force(forced[flags_at + 1]);
	forced[flags_at] = CL_QUEUE_PROPERTIES;
	forced[flags_at + 1] |= CL_QUEUE_PROFILING_ENABLE;
	cl_command_queue handle =
		may_force
			? opencl.clCreateCommandQueueWithProperties(context, device, forced, status)
			: NULL;
	if (!handle)
		return enrolled(
			opencl.clCreateCommandQueueWithProperties(context, device, list, status));
	struct known_queue *queue = enrol(handle);
	if (queue) {
		queue->is_forced = queue->has_list = true;
		queue->word_count = list ? count + 1 : 0;
		for (size_t i = 0; i < queue->word_count; i++)
			queue->properties[i] = list[i];
	}
	return handle;
}

static cl_int describe(cl_command_queue handle, cl_command_queue_info what, size_t room, void *out,
		       size_t *size)
{
	const struct known_queue *queue = find(handle);
	if (queue && queue->has_list && what == CL_QUEUE_PROPERTIES_ARRAY)
		return opencl.clGetCommandQueueInfo(handle, what, 0, NULL, &(size_t){0})
			       ?: opencl_answer(
					  bytes_of(queue->properties,
						   queue->word_count * sizeof(*queue->properties)),
					  room, out, size);
	cl_int status = opencl.clGetCommandQueueInfo(handle, what, room, out, size);
	if (status == CL_SUCCESS && out && queue && queue->is_forced && what == CL_QUEUE_PROPERTIES)
		*(cl_command_queue_properties *)out &= ~CL_QUEUE_PROFILING_ENABLE;
	return status;
}

static cl_int tell_times(cl_event event, cl_profiling_info what, size_t room, void *out,
			 size_t *size)
{
	const struct known_queue *queue = find(opencl_queue_of_event(event));
	return queue && queue->is_forced
		       ? CL_PROFILING_INFO_NOT_AVAILABLE
		       : opencl.clGetEventProfilingInfo(event, what, room, out, size);
}

void opencl_hook_queues(cl_icd_dispatch *table)
{
	OPENCL_HOOK(table, clCreateCommandQueue, create);
	OPENCL_HOOK(table, clCreateCommandQueueWithProperties, create_with_list);
	OPENCL_HOOK(table, clGetCommandQueueInfo, describe);
	OPENCL_HOOK(table, clGetEventProfilingInfo, tell_times);
}
