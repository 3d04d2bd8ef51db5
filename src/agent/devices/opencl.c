/* The layer's doors, and the calls that wait or build. */
#include "agent/devices/opencl.h"

cl_icd_dispatch opencl;

#define TIMED(role_of_call, awaited_queue, call)                                                \
	({                                                                                      \
		struct agent_thread *thread = devices_listening_thread();                       \
		struct agent_device_call told = {.start = agent_clock(), .role = role_of_call}; \
		__auto_type outcome = opencl.call;                                              \
		told.end = agent_clock();                                                       \
		if (thread)                                                                     \
			tell_timed(thread, &CALLER(), told, awaited_queue);                     \
		outcome;                                                                        \
	})

static void tell_timed(struct agent_thread *thread, const struct caller *caller,
		       struct agent_device_call call, cl_command_queue queue)
{
	if (queue)
		call.work.queue = opencl_describe_queue(thread, queue);
	devices_tell_call(thread, caller, call);
}

static cl_int finish(cl_command_queue queue)
{
	return TIMED(CALL_WAITS, outcome == CL_SUCCESS ? queue : NULL, clFinish(queue));
}

static cl_command_queue common_queue(cl_uint count, const cl_event *events)
{
	cl_command_queue queue = opencl_queue_of_event(events[0]);
	for (cl_uint i = 1; queue && i < count; i++)
		queue = opencl_queue_of_event(events[i]) == queue ? queue : NULL;
	return queue;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	return TIMED(CALL_WAITS, outcome == CL_SUCCESS ? common_queue(count, events) : NULL,
		     clWaitForEvents(count, events));
}

typedef void build_callback(cl_program program, void *data);

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
		    const char *options, build_callback *callback, void *data)
{
	return TIMED(CALL_BUILDS, NULL,
		     clBuildProgram(program, count, devices, options, callback, data));
}

/* For an FPGA, this is what loads the bitstream. */
static cl_program load_binary(cl_context context, cl_uint count, const cl_device_id *devices,
			      const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
			      cl_int *status)
{
	return TIMED(CALL_BUILDS, NULL,
		     clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses,
					       status));
}

/* NOLINTBEGIN(readability-function-size): the parameters are OpenCL's. */

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *devices,
		      const char *options, cl_uint header_count, const cl_program *headers,
		      const char **header_names, build_callback *callback, void *data)
{
	return TIMED(CALL_BUILDS, NULL,
		     clCompileProgram(program, count, devices, options, header_count, headers,
				      header_names, callback, data));
}

static cl_program link_programs(cl_context context, cl_uint count, const cl_device_id *devices,
				const char *options, cl_uint input_count, const cl_program *inputs,
				build_callback *callback, void *data, cl_int *status)
{
	return TIMED(CALL_BUILDS, NULL,
		     clLinkProgram(context, count, devices, options, input_count, inputs, callback,
				   data, status));
}

/* NOLINTEND(readability-function-size) */

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
			       size_t *param_value_size_ret)
{
	static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	struct bytes answer = param_name == CL_LAYER_API_VERSION
				      ? bytes_of(&version, sizeof(version))
			      : param_name == CL_LAYER_NAME ? bytes_of("attune", sizeof("attune"))
							    : (struct bytes){0};
	return answer.size
		       ? opencl_answer(answer, param_value_size, param_value, param_value_size_ret)
		       : CL_INVALID_VALUE;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
			    cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
	static cl_icd_dispatch table;
	size_t size = MIN(num_entries * sizeof(void *), sizeof(table));
	/* A process may have a second copy of the loader, which then goes without us. */
	if (table.clFinish || size <= offsetof(cl_icd_dispatch, clSetEventCallback))
		return CL_INVALID_VALUE;
	memcpy(&opencl, target_dispatch, size);
	table = opencl;
	OPENCL_HOOK(&table, clFinish, finish);
	OPENCL_HOOK(&table, clWaitForEvents, wait_for_events);
	OPENCL_HOOK(&table, clBuildProgram, build);
	OPENCL_HOOK(&table, clCreateProgramWithBinary, load_binary);
	OPENCL_HOOK(&table, clCompileProgram, compile);
	OPENCL_HOOK(&table, clLinkProgram, link_programs);
	opencl_hook_queues(&table);
	opencl_hook_commands(&table);
	*num_entries_ret = size / sizeof(void *);
	*layer_dispatch_ret = &table;
	return CL_SUCCESS;
}
