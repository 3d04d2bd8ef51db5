/* Prints the seconds that the call of a launch takes, and that a launch and a wait for it do. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <time.h>

enum {
	ROUNDS = 20000
};

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double seconds_a_launch(cl_command_queue queue, cl_kernel kernel, int waits)
{
	double start = now();
	for (int round = 0; round < ROUNDS; round++) {
		clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
		if (waits)
			clFinish(queue);
	}
	return (now() - start) / ROUNDS;
}

int main(void)
{
	const char *source = "kernel void empty(void) {}";
	cl_platform_id platform;
	cl_device_id device;
	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		return 1;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	cl_kernel kernel = clCreateKernel(program, "empty", NULL);
	seconds_a_launch(queue, kernel, 1);

	/* The device is held back, so that it does not compete for the queue. */
	cl_event gate = clCreateUserEvent(context, NULL);
	clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
	printf("%g", seconds_a_launch(queue, kernel, 0));
	clSetUserEventStatus(gate, CL_COMPLETE);
	clFinish(queue);
	printf(" %g\n", seconds_a_launch(queue, kernel, 1));
	return 0;
}
