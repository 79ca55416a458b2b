/*
 * A launch-bound OpenCL workload whose event counts are known exactly: the twin of launches.cu.
 *
 *   cc -O2 -Iinclude bench/launches_opencl.c -o launches_opencl -lOpenCL
 *   ./launches_opencl [KERNELS] [--profile]        (default 100000; a multiple of 100)
 *
 * The work is KERNELS/100 batches, each inside a region named "batch":
 *
 *   queue A: copy in, fill, 50 x produce, marker (ready)
 *   queue B: barrier on ready, 50 x consume, copy out (done)
 *   queue A: barrier on done; the host then waits for queue A
 *
 * One more region, "setup", opens before the first OpenCL call. With --profile the program times
 * each kernel itself, with the least work that OpenCL allows. The printed counts cover the whole
 * process; the times leave out setup and the first batch.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <causeway.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { PER_QUEUE = 50, PER_BATCH = 2 * PER_QUEUE, BYTES = 4096, MAX_PLATFORMS = 16 };

static const char *source =
	"__kernel void produce(__global int *data) { data[0] += 1; }\n"
	"__kernel void consume(__global int *data, __global int *sum) { sum[0] += data[0]; }\n";

struct work {
	cl_context context;
	cl_command_queue a, b;
	cl_program program;
	cl_kernel produce, consume;
	cl_mem data, sum;
	bool profiles;
	cl_ulong kernel_ns;
	int host_in[BYTES / sizeof(int)], host_out[BYTES / sizeof(int)];
};

static cl_int status;

static void check(const char *what)
{
	if (status != CL_SUCCESS) {
		fprintf(stderr, "%s: OpenCL error %d\n", what, status);
		exit(1);
	}
}

#define CHECK(call) (status = (call), check(#call))
#define MAKE(object, function, ...) ((object) = function(__VA_ARGS__, &status), check(#function))

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static cl_device_id first_device(void)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_device_id device = NULL;
	cl_uint count;

	CHECK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
	for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++)
		status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
	check("clGetDeviceIDs");
	return device;
}

static void set_up(struct work *w)
{
	const cl_command_queue_properties properties = w->profiles ? CL_QUEUE_PROFILING_ENABLE : 0;
	cl_device_id device = first_device();

	MAKE(w->context, clCreateContext, NULL, 1, &device, NULL, NULL);
	MAKE(w->a, clCreateCommandQueue, w->context, device, properties);
	MAKE(w->b, clCreateCommandQueue, w->context, device, properties);
	MAKE(w->program, clCreateProgramWithSource, w->context, 1, &source, NULL);
	CHECK(clBuildProgram(w->program, 0, NULL, NULL, NULL, NULL));
	MAKE(w->produce, clCreateKernel, w->program, "produce");
	MAKE(w->consume, clCreateKernel, w->program, "consume");
	MAKE(w->data, clCreateBuffer, w->context, CL_MEM_READ_WRITE, BYTES, NULL);
	MAKE(w->sum, clCreateBuffer, w->context, CL_MEM_READ_WRITE, BYTES, NULL);
	CHECK(clSetKernelArg(w->produce, 0, sizeof(cl_mem), &w->data));
	CHECK(clSetKernelArg(w->consume, 0, sizeof(cl_mem), &w->data));
	CHECK(clSetKernelArg(w->consume, 1, sizeof(cl_mem), &w->sum));
}

static void tear_down(const struct work *w)
{
	CHECK(clReleaseMemObject(w->data));
	CHECK(clReleaseMemObject(w->sum));
	CHECK(clReleaseKernel(w->produce));
	CHECK(clReleaseKernel(w->consume));
	CHECK(clReleaseProgram(w->program));
	CHECK(clReleaseCommandQueue(w->a));
	CHECK(clReleaseCommandQueue(w->b));
	CHECK(clReleaseContext(w->context));
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_event *events)
{
	const size_t one = 1;

	for (int i = 0; i < PER_QUEUE; i++)
		CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL,
		                             events ? &events[i] : NULL));
}

static cl_ulong take_duration_ns(cl_event event)
{
	cl_ulong start, end;

	CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start,
	                              NULL));
	CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL));
	CHECK(clReleaseEvent(event));
	return end - start;
}

static void run_batch(struct work *w)
{
	CW_REGION("batch");
	const int zero = 0;
	cl_event ready, done, events[PER_BATCH] = { NULL };

	w->host_out[0] = 0;
	CHECK(clEnqueueWriteBuffer(w->a, w->data, CL_FALSE, 0, BYTES, w->host_in, 0, NULL, NULL));
	CHECK(clEnqueueFillBuffer(w->a, w->sum, &zero, sizeof(zero), 0, BYTES, 0, NULL, NULL));
	launch(w->a, w->produce, w->profiles ? events : NULL);
	CHECK(clEnqueueMarkerWithWaitList(w->a, 0, NULL, &ready));
	CHECK(clFlush(w->a));

	CHECK(clEnqueueBarrierWithWaitList(w->b, 1, &ready, NULL));
	launch(w->b, w->consume, w->profiles ? events + PER_QUEUE : NULL);
	CHECK(clEnqueueReadBuffer(w->b, w->sum, CL_FALSE, 0, BYTES, w->host_out, 0, NULL, &done));
	CHECK(clFlush(w->b));

	CHECK(clEnqueueBarrierWithWaitList(w->a, 1, &done, NULL));
	CHECK(clFinish(w->a));
	CHECK(clReleaseEvent(ready));
	CHECK(clReleaseEvent(done));
	for (int i = 0; w->profiles && i < PER_BATCH; i++)
		w->kernel_ns += take_duration_ns(events[i]);
	if (w->host_out[0] != PER_QUEUE * PER_QUEUE) {
		fprintf(stderr, "wrong result: %d\n", w->host_out[0]);
		exit(1);
	}
}

int main(int argc, char **argv)
{
	static struct work w;
	long kernels = 100000;

	for (int i = 1; i < argc; i++) {
		char *end;

		if (!strcmp(argv[i], "--profile")) {
			w.profiles = true;
			continue;
		}
		kernels = strtol(argv[i], &end, 10);
		if (*end || kernels < 2L * PER_BATCH || kernels % PER_BATCH) {
			fprintf(stderr, "usage: %s [KERNELS: 200, 300, ...] [--profile]\n",
			        argv[0]);
			return 2;
		}
	}

	const long batches = kernels / PER_BATCH;
	const double begin = now_ms();

	cw_region_push("setup");
	set_up(&w);
	cw_region_pop();
	run_batch(&w); /* compiles the kernels */

	const double start = now_ms();

	for (long i = 1; i < batches; i++)
		run_batch(&w);

	const double elapsed = now_ms() - start;

	tear_down(&w);
	printf("kernels=%ld copies_h2d=%ld copies_d2h=%ld memsets=%ld queue_waits=%ld "
	       "queue_syncs=%ld regions=%ld\n",
	       kernels, batches, batches, batches, 2 * batches, batches, batches + 1);
	printf("setup_ms=%.1f elapsed_ms=%.2f us_per_kernel=%.3f kernel_ns=%llu\n", start - begin,
	       elapsed, 1000 * elapsed / (double)(kernels - PER_BATCH),
	       (unsigned long long)w.kernel_ns);
	return 0;
}
