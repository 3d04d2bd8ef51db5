/* The calls that put a command into a queue. Their arguments are read only once it has been taken.
 */
#include <sys/mman.h>

#include "agent/devices/opencl.h"

struct issue {
	struct agent_thread *thread; /* NULL if the call is only passed on */
	struct caller caller;
	struct agent_device_call call;
	cl_event own_event;
};

static uint64_t last_key;

#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENTS wait_count, wait_list, event

/* `call` gives a status, and `work` is worked out only if that is a success. */
#define ENQUEUE(call, blocks, work)                                          \
	({                                                                   \
		struct issue issue = {devices_listening_thread(), CALLER()}; \
		event = begin(&issue, event);                                \
		cl_int outcome = call;                                       \
		if (is_to_be_told(&issue, outcome, blocks))                  \
			tell(&issue, queue, *event, work);                   \
		outcome;                                                     \
	})

/* Returns where the command's event is to go. */
static cl_event *begin(struct issue *issue, cl_event *event)
{
	issue->call.start = agent_clock();
	return event || !issue->thread ? event : &issue->own_event;
}

static bool is_to_be_told(struct issue *issue, cl_int status, bool blocks)
{
	issue->call.end = agent_clock();
	issue->call.role = blocks ? CALL_WAITS : CALL_RETURNS;
	return issue->thread && status == CL_SUCCESS;
}

static void tell(struct issue *issue, cl_command_queue queue, cl_event event,
		 struct agent_work work)
{
	issue->call.key = SHARED_ADD(last_key, 1) + 1;
	issue->call.work = work;
	issue->call.work.queue = opencl_describe_queue(issue->thread, queue);
	devices_tell_call(issue->thread, &issue->caller, issue->call);
	opencl_follow_event(event, issue->call.key);
	if (issue->own_event)
		opencl.clReleaseEvent(event);
}

/* A driver gives no part of a name that does not fit, and those of C++ are long. */
static struct name *name_of_kernel(cl_kernel kernel)
{
	char brief[LONGEST_NAME];
	size_t size = 0;
	opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
	char *text = size > sizeof(brief) ? map_memory(size) : brief;
	bool is_known = size && text &&
			opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, text, NULL) ==
				CL_SUCCESS;
	struct name *name = name_of_text(is_known ? text : NULL);
	if (text && text != brief)
		SYSTEM_CALL(munmap, (long)text, size);
	return name;
}

static struct agent_work work_of_kernel(const struct agent_thread *thread, cl_kernel kernel,
					cl_uint dimensions, const size_t *all, const size_t *group)
{
	struct agent_work work = {WORK_KERNEL, name_id(thread, name_of_kernel(kernel))};
	for (size_t i = 0; all && i < MIN((size_t)dimensions, ARRAY_SIZE(work.all_items)); i++) {
		work.all_items[i] = all[i];
		work.group_items[i] = group ? group[i] : 0;
	}
	return work;
}

static uint64_t volume(const size_t *region)
{
	return region[0] * region[1] * region[2];
}

static uint64_t bytes_in(cl_mem image, const size_t *region)
{
	size_t size = 0;
	opencl.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof(size), &size, NULL);
	return size * volume(region);
}

static uint64_t bytes_to_migrate(cl_uint count, const cl_mem *objects, cl_mem_migration_flags flags)
{
	uint64_t sum = 0;
	for (cl_uint i = 0; i < count && !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED); i++) {
		size_t size = 0;
		opencl.clGetMemObjectInfo(objects[i], CL_MEM_SIZE, sizeof(size), &size, NULL);
		sum += size;
	}
	return sum;
}

/* NOLINTBEGIN(readability-function-size): the parameters are OpenCL's. */

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offsets, const size_t *all, const size_t *group,
		     EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offsets, all, group,
						     EVENTS),
		       false, work_of_kernel(issue.thread, kernel, dimensions, all, group));
}

static cl_int launch_one(cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueTask(queue, kernel, EVENTS), false,
		       work_of_kernel(issue.thread, kernel, 1, &(size_t){1}, NULL));
}

static cl_int launch_native(cl_command_queue queue, void (*function)(void *), void *arguments,
			    size_t size, cl_uint count, const cl_mem *objects, const void **places,
			    EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueNativeKernel(queue, function, arguments, size, count,
						    objects, places, EVENTS),
		       false, ((struct agent_work){WORK_KERNEL}));
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
			  size_t size, void *host, EVENT_PARAMETERS)
{
	return ENQUEUE(
		opencl.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, EVENTS),
		blocks, ((struct agent_work){WORK_FROM_DEVICE, .bytes = size}));
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
			   size_t size, const void *host, EVENT_PARAMETERS)
{
	return ENQUEUE(
		opencl.clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, host, EVENTS),
		blocks, ((struct agent_work){WORK_TO_DEVICE, .bytes = size}));
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
			  size_t to_offset, size_t size, EVENT_PARAMETERS)
{
	return ENQUEUE(
		opencl.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, EVENTS),
		false, ((struct agent_work){WORK_ON_DEVICE, .bytes = size}));
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
			  size_t pattern_size, size_t offset, size_t size, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset,
						  size, EVENTS),
		       false, ((struct agent_work){WORK_FILL, .bytes = size}));
}

static cl_int read_box(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
		       const size_t *host_origin, const size_t *region, size_t row, size_t slice,
		       size_t host_row, size_t host_slice, void *host, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueReadBufferRect(queue, buffer, blocks, origin, host_origin,
						      region, row, slice, host_row, host_slice,
						      host, EVENTS),
		       blocks, ((struct agent_work){WORK_FROM_DEVICE, .bytes = volume(region)}));
}

static cl_int write_box(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
			const size_t *host_origin, const size_t *region, size_t row, size_t slice,
			size_t host_row, size_t host_slice, const void *host, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueWriteBufferRect(queue, buffer, blocks, origin, host_origin,
						       region, row, slice, host_row, host_slice,
						       host, EVENTS),
		       blocks, ((struct agent_work){WORK_TO_DEVICE, .bytes = volume(region)}));
}

static cl_int copy_box(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
		       const size_t *to_origin, const size_t *region, size_t from_row,
		       size_t from_slice, size_t to_row, size_t to_slice, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin,
						      region, from_row, from_slice, to_row,
						      to_slice, EVENTS),
		       false, ((struct agent_work){WORK_ON_DEVICE, .bytes = volume(region)}));
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
			 const size_t *region, size_t row, size_t slice, void *host,
			 EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueReadImage(queue, image, blocks, origin, region, row, slice,
						 host, EVENTS),
		       blocks,
		       ((struct agent_work){WORK_FROM_DEVICE, .bytes = bytes_in(image, region)}));
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocks,
			  const size_t *origin, const size_t *region, size_t row, size_t slice,
			  const void *host, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueWriteImage(queue, image, blocks, origin, region, row, slice,
						  host, EVENTS),
		       blocks,
		       ((struct agent_work){WORK_TO_DEVICE, .bytes = bytes_in(image, region)}));
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
			 const size_t *to_origin, const size_t *region, EVENT_PARAMETERS)
{
	return ENQUEUE(
		opencl.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, EVENTS),
		false, ((struct agent_work){WORK_ON_DEVICE, .bytes = bytes_in(from, region)}));
}

static cl_int copy_image_out(cl_command_queue queue, cl_mem image, cl_mem buffer,
			     const size_t *origin, const size_t *region, size_t offset,
			     EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region,
							 offset, EVENTS),
		       false,
		       ((struct agent_work){WORK_ON_DEVICE, .bytes = bytes_in(image, region)}));
}

static cl_int copy_image_in(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
			    const size_t *origin, const size_t *region, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin,
							 region, EVENTS),
		       false,
		       ((struct agent_work){WORK_ON_DEVICE, .bytes = bytes_in(image, region)}));
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour,
			 const size_t origin[3], const size_t region[3], EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueFillImage(queue, image, colour, origin, region, EVENTS),
		       false, ((struct agent_work){WORK_FILL, .bytes = bytes_in(image, region)}));
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *host, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueUnmapMemObject(queue, memory, host, EVENTS), false,
		       ((struct agent_work){WORK_UNMAP}));
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
		      cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueMigrateMemObjects(queue, count, objects, flags, EVENTS),
		       false,
		       ((struct agent_work){WORK_MIGRATION,
					    .bytes = bytes_to_migrate(count, objects, flags)}));
}

static cl_int copy_shared(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
			  size_t size, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueSVMMemcpy(queue, blocks, to, from, size, EVENTS), blocks,
		       ((struct agent_work){WORK_COPY, .bytes = size}));
}

static cl_int fill_shared(cl_command_queue queue, void *start, const void *pattern,
			  size_t pattern_size, size_t size, EVENT_PARAMETERS)
{
	return ENQUEUE(
		opencl.clEnqueueSVMMemFill(queue, start, pattern, pattern_size, size, EVENTS),
		false, ((struct agent_work){WORK_FILL, .bytes = size}));
}

static cl_int map_shared(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *start,
			 size_t size, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueSVMMap(queue, blocks, flags, start, size, EVENTS), blocks,
		       ((struct agent_work){WORK_MAP}));
}

static cl_int unmap_shared(cl_command_queue queue, void *start, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueSVMUnmap(queue, start, EVENTS), false,
		       ((struct agent_work){WORK_UNMAP}));
}

static cl_int migrate_shared(cl_command_queue queue, cl_uint count, const void **starts,
			     const size_t *sizes, cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	return ENQUEUE(opencl.clEnqueueSVMMigrateMem(queue, count, starts, sizes, flags, EVENTS),
		       false, ((struct agent_work){WORK_MIGRATION}));
}

/* A map may copy nothing, so it has no bytes. */
static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
			size_t offset, size_t size, EVENT_PARAMETERS, cl_int *status)
{
	void *host;
	status = status ?: &(cl_int){0};
	ENQUEUE((host = opencl.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size,
						  EVENTS, status),
		 *status),
		blocks, ((struct agent_work){WORK_MAP}));
	return host;
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
		       const size_t *origin, const size_t *region, size_t *row, size_t *slice,
		       EVENT_PARAMETERS, cl_int *status)
{
	void *host;
	status = status ?: &(cl_int){0};
	ENQUEUE((host = opencl.clEnqueueMapImage(queue, image, blocks, flags, origin, region, row,
						 slice, EVENTS, status),
		 *status),
		blocks, ((struct agent_work){WORK_MAP}));
	return host;
}

/* NOLINTEND(readability-function-size) */

void opencl_hook_commands(cl_icd_dispatch *table)
{
	OPENCL_HOOK(table, clEnqueueNDRangeKernel, launch);
	OPENCL_HOOK(table, clEnqueueTask, launch_one);
	OPENCL_HOOK(table, clEnqueueNativeKernel, launch_native);
	OPENCL_HOOK(table, clEnqueueReadBuffer, read_buffer);
	OPENCL_HOOK(table, clEnqueueWriteBuffer, write_buffer);
	OPENCL_HOOK(table, clEnqueueCopyBuffer, copy_buffer);
	OPENCL_HOOK(table, clEnqueueFillBuffer, fill_buffer);
	OPENCL_HOOK(table, clEnqueueReadBufferRect, read_box);
	OPENCL_HOOK(table, clEnqueueWriteBufferRect, write_box);
	OPENCL_HOOK(table, clEnqueueCopyBufferRect, copy_box);
	OPENCL_HOOK(table, clEnqueueReadImage, read_image);
	OPENCL_HOOK(table, clEnqueueWriteImage, write_image);
	OPENCL_HOOK(table, clEnqueueCopyImage, copy_image);
	OPENCL_HOOK(table, clEnqueueCopyImageToBuffer, copy_image_out);
	OPENCL_HOOK(table, clEnqueueCopyBufferToImage, copy_image_in);
	OPENCL_HOOK(table, clEnqueueFillImage, fill_image);
	OPENCL_HOOK(table, clEnqueueUnmapMemObject, unmap);
	OPENCL_HOOK(table, clEnqueueMigrateMemObjects, migrate);
	OPENCL_HOOK(table, clEnqueueSVMMemcpy, copy_shared);
	OPENCL_HOOK(table, clEnqueueSVMMemFill, fill_shared);
	OPENCL_HOOK(table, clEnqueueSVMMap, map_shared);
	OPENCL_HOOK(table, clEnqueueSVMUnmap, unmap_shared);
	OPENCL_HOOK(table, clEnqueueSVMMigrateMem, migrate_shared);
	OPENCL_HOOK(table, clEnqueueMapBuffer, map_buffer);
	OPENCL_HOOK(table, clEnqueueMapImage, map_image);
}
