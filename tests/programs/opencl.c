/* Scenes for an OpenCL device. Usage: opencl SCENE [mended]. Each prints what it has measured. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
	BIG = 16 << 20,
	/* About a millisecond of a CPU. */
	STEPS = 500000,
};

static const char *source =
	"uint mix_up(uint x, int steps) { while (steps--) x = (x ^ x >> 7) * 5 + 1; return x; }"
	"kernel void heavy(global uint *v, int steps) { v[0] = mix_up(v[0], 3 * steps); }"
	"kernel void light(global uint *v, int steps) { v[0] = mix_up(v[0], steps); }";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel heavy, light;
static cl_mem buffer;
static bool is_mended;
static char data[BIG];

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static APART bool set_up(cl_command_queue_properties flags)
{
	cl_platform_id platform;
	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		return false;
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = clCreateCommandQueue(context, device, flags, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	heavy = clCreateKernel(program, "heavy", NULL);
	light = clCreateKernel(program, "light", NULL);
	buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BIG, NULL, NULL);
	return true;
}

static APART void launch(cl_command_queue into, cl_kernel kernel, int steps, cl_event *event)
{
	const size_t one[] = {1, 1};
	clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
	clSetKernelArg(kernel, 1, sizeof(steps), &steps);
	if (clEnqueueNDRangeKernel(into, kernel, 1, NULL, one, one, 0, NULL, event))
		abort();
}

static APART void prepare(double seconds)
{
	for (double end = now() + seconds; now() < end;)
		for (volatile int i = 0; i < 2000; i++)
			continue;
}

static double length_of(cl_event event)
{
	cl_ulong start = 0, end = 0;
	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start, NULL);
	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL);
	return (double)(end - start) / 1e9;
}

static APART void timed(void)
{
	enum {
		ROUNDS = 40
	};
	cl_event events[ROUNDS][4];
	double sums[4] = {0}, waited = 0;
	for (int round = 0; round < ROUNDS; round++) {
		clEnqueueWriteBuffer(queue, buffer, false, 0, BIG / 4, data, 0, NULL,
				     &events[round][0]);
		launch(queue, heavy, 2 * STEPS, &events[round][1]);
		launch(queue, light, 2 * STEPS, &events[round][2]);
		double start = now();
		clEnqueueReadBuffer(queue, buffer, true, 0, BIG / 8, data, 0, NULL,
				    &events[round][3]);
		waited += now() - start;
	}
	for (int i = 0; i < 4 * ROUNDS; i++)
		sums[i % 4] += length_of(events[i / 4][i % 4]);
	printf("%f %f %f %f %f\n", sums[0], sums[1], sums[2], sums[3], waited);
}

/* The driver's thread may be woken on this CPU, and the device would then truly sit idle. */
static void await_start(cl_event event)
{
	for (cl_int status = CL_QUEUED; status > CL_RUNNING; usleep(50))
		clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
			       NULL);
	clReleaseEvent(event);
}

static APART void idle(void)
{
	/* Somewhat less than the kernel takes, however fast this machine is. */
	double length = 1;
	for (int round = 0; round < 23; round++) {
		if (round >= 3 && !is_mended)
			prepare(length);
		double start = now();
		cl_event launched;
		launch(queue, heavy, 6 * STEPS, &launched);
		await_start(launched);
		if (round >= 3 && is_mended)
			prepare(length);
		clEnqueueReadBuffer(queue, buffer, true, 0, 4, data, 0, NULL, NULL);
		if (round < 3 && 0.8 * (now() - start) < length)
			length = 0.8 * (now() - start);
	}
}

static APART void transfers(void)
{
	for (int round = 0; round < 200; round++) {
		if (!is_mended || !round)
			clEnqueueWriteBuffer(queue, buffer, false, 0, BIG, data, 0, NULL, NULL);
		launch(queue, light, STEPS / 4, NULL);
		clEnqueueReadBuffer(queue, buffer, true, 0, is_mended ? 4 : BIG, data, 0, NULL,
				    NULL);
	}
}

static APART void tiny(void)
{
	int batch = is_mended ? 2000 : 1;
	for (int round = 0; round < 20000; round += batch)
		launch(queue, light, 1000 * batch, NULL);
}

static APART void waits(void)
{
	for (int round = 0; round < 100; round++) {
		prepare(0.001);
		launch(queue, heavy, STEPS, NULL);
		if (!is_mended && clFinish(queue)) /* the needless wait */
			abort();
	}
}

/* Prints what a program could notice. */
static APART void odd(void)
{
	cl_int status = 0;
	cl_event event = NULL;
	const size_t one = 1, origin[3] = {0}, region[3] = {16, 4, 2};
	const cl_queue_properties unknown[] = {0x7777, 1, 0}, given[] = {CL_QUEUE_PROPERTIES, 0, 0};
	printf("%d", !clCreateCommandQueue(context, device, 1 << 20, &status));
	printf(" %d", status);
	printf(" %d", !clCreateCommandQueueWithProperties(context, device, unknown, &status));
	printf(" %d %d", status, clFinish(NULL));
	printf(" %d", clWaitForEvents(0, NULL));
	printf(" %d", clEnqueueNDRangeKernel(queue, light, 1, NULL, &one, NULL, 0, NULL, &event));
	printf(" %d", clEnqueueNDRangeKernel(NULL, NULL, 9, NULL, NULL, NULL, 0, NULL, NULL));
	printf(" %d", clEnqueueReadBufferRect(queue, buffer, true, NULL, NULL, NULL, 0, 0, 0, 0,
					      data, 0, NULL, NULL));
	printf(" %d", !clEnqueueMapBuffer(queue, buffer, true, CL_MAP_READ, BIG, BIG, 0, NULL,
					  &event, &status));
	printf(" %d %d\n", status, !event);
	cl_command_queue queues[] = {
		queue, clCreateCommandQueueWithProperties(context, device, NULL, NULL),
		clCreateCommandQueueWithProperties(context, device, given, NULL)};
	for (int i = 0; i < 3; i++) {
		cl_queue_properties list[8] = {0}, flags = 0;
		size_t size = 0;
		clGetCommandQueueInfo(queues[i], CL_QUEUE_PROPERTIES, sizeof(flags), &flags, NULL);
		clGetCommandQueueInfo(queues[i], CL_QUEUE_PROPERTIES_ARRAY, sizeof(list), list,
				      &size);
		launch(queues[i], light, 1, &event);
		clWaitForEvents(1, &event);
		printf("%lu %zu %lu %lu %f\n", flags, size, list[0], list[1], length_of(event));
	}
	cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
	clEnqueueFillBuffer(queue, other, &one, sizeof(one), 0, 4096, 0, NULL, NULL);
	clEnqueueCopyBuffer(queue, other, buffer, 0, 0, 1024, 0, NULL, NULL);
	clEnqueueReadBufferRect(queue, buffer, true, origin, origin, region, 0, 0, 0, 0, data, 0,
				NULL, NULL);
	char *mapped =
		clEnqueueMapBuffer(queue, other, true, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
	printf("%d %d\n", data[8], mapped[16]);
	clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, NULL);
	clFinish(queue);
	fflush(stdout);
	if (!fork())
		exit(0);
	wait(NULL);
}

/* One kernel ends, and the other is still held back when the program is killed. */
static APART void killed(void)
{
	launch(queue, light, STEPS, NULL);
	cl_event never = clCreateUserEvent(context, NULL);
	clEnqueueBarrierWithWaitList(queue, 1, &never, NULL);
	launch(queue, heavy, STEPS, NULL);
	sleep(1);
	raise(SIGKILL);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"timed", timed}, {"idle", idle}, {"transfers", transfers}, {"tiny", tiny},
		      {"waits", waits}, {"odd", odd},	{"killed", killed}};
	is_mended = count > 2;
	if (!set_up(strcmp(words[1], "timed") == 0 ? CL_QUEUE_PROFILING_ENABLE : 0)) {
		prepare(0.2);
		puts("no device");
		return 4;
	}
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		if (strcmp(words[1], scenes[i].name) == 0) {
			scenes[i].play();
			return clFinish(queue);
		}
	return 2;
}
