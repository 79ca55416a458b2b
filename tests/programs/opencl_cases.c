/* Ways of using OpenCL. Usage: opencl_cases CASE */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <causeway.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "common.h"

#define OK(call) CHECK((call) == CL_SUCCESS)
#define ALONE 0, NULL, NULL
#define SHOW(value) printf("%s: %lld\n", #value, (long long)(value))

static const char *source = "__kernel void work(__global int *data, __local int *scratch)\n"
			    "{ scratch[0] = data[0]; data[1] = scratch[0]; }\n";
static const size_t one = 1;
static char host[4096];
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem data;

static cl_command_queue make_queue(cl_command_queue_properties properties)
{
	return clCreateCommandQueue(context, device, properties, NULL);
}

static cl_mem make_buffer(size_t bytes)
{
	return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

static cl_kernel make_kernel(void)
{
	cl_kernel made = clCreateKernel(program, "work", NULL);

	OK(clSetKernelArg(made, 0, sizeof(cl_mem), &data));
	OK(clSetKernelArg(made, 1, 256, NULL));
	return made;
}

static void set_up(void)
{
	cl_platform_id platform;

	OK(clGetPlatformIDs(1, &platform, NULL));
	OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = make_queue(0);
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	data = make_buffer(sizeof(host));
	kernel = make_kernel();
}

static void launch_after(cl_command_queue on, const cl_event *awaited, cl_event *event)
{
	OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, &one, !!awaited, awaited, event));
}

static void launch(int count)
{
	while (count--)
		launch_after(queue, NULL, NULL);
}

static void plain(void)
{
	launch(100);
	OK(clFinish(queue));
}

static void do_nothing(void *unused)
{
}

static void shapes(void)
{
	OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, (size_t[]){ 8, 6, 4 },
	                          (size_t[]){ 4, 2, 1 }, ALONE));
	OK(clSetKernelArg(kernel, 1, 1024, NULL));
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, ALONE));
	OK(clEnqueueTask(queue, make_kernel(), ALONE));
	OK(clEnqueueNativeKernel(queue, do_nothing, NULL, 0, 0, NULL, NULL, ALONE));
	OK(clFinish(queue));
}

static void transfers(void)
{
	const size_t origin[] = { 0, 0, 0 }, box[] = { 8, 4, 2 }, square[] = { 4, 4, 1 };
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	const cl_image_desc shape = { CL_MEM_OBJECT_IMAGE2D, 8, 8 };
	cl_mem other = make_buffer(2048),
	       a = clCreateImage(context, 0, &format, &shape, NULL, NULL);
	cl_mem b = clCreateImage(context, 0, &format, &shape, NULL, NULL);
	char *svm = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0);
	size_t pitch;

	OK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, 100, host, ALONE));
	OK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 101, host, ALONE));
	OK(clEnqueueCopyBuffer(queue, data, other, 0, 0, 102, ALONE));
	OK(clEnqueueFillBuffer(queue, data, "", 1, 0, 103, ALONE));
	OK(clEnqueueWriteBufferRect(queue, data, 0, origin, origin, box, 0, 0, 0, 0, host, ALONE));
	OK(clEnqueueReadBufferRect(queue, data, 0, origin, origin, box, 0, 0, 0, 0, host, ALONE));
	OK(clEnqueueCopyBufferRect(queue, data, other, origin, origin, box, 0, 0, 0, 0, ALONE));
	OK(clEnqueueWriteImage(queue, a, 0, origin, square, 0, 0, host, ALONE));
	OK(clEnqueueReadImage(queue, a, 0, origin, square, 0, 0, host, ALONE));
	OK(clEnqueueCopyImage(queue, a, b, origin, origin, square, ALONE));
	OK(clEnqueueCopyImageToBuffer(queue, a, other, origin, square, 0, ALONE));
	OK(clEnqueueCopyBufferToImage(queue, other, b, 0, origin, square, ALONE));
	OK(clEnqueueFillImage(queue, a, (cl_uint[4]){ 0 }, origin, square, ALONE));

	void *at = clEnqueueMapBuffer(queue, data, CL_TRUE, CL_MAP_WRITE, 0, 104, ALONE, NULL);

	OK(clEnqueueUnmapMemObject(queue, data, at, ALONE));
	at = clEnqueueMapImage(queue, a, CL_TRUE, CL_MAP_READ, origin, square, &pitch, NULL, ALONE,
	                       NULL);
	OK(clEnqueueUnmapMemObject(queue, a, at, ALONE));
	OK(clEnqueueSVMMemcpy(queue, 0, svm + 8, host, 105, ALONE));
	OK(clEnqueueSVMMemcpy(queue, 0, host, svm + 8, 106, ALONE));
	OK(clEnqueueSVMMemcpy(queue, 0, svm + 512, svm, 107, ALONE));
	OK(clEnqueueSVMMemcpy(queue, 0, host + 512, host, 108, ALONE));
	OK(clEnqueueSVMMemFill(queue, svm, "", 1, 109, ALONE));
	OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, svm, 110, ALONE));
	OK(clEnqueueSVMUnmap(queue, svm, ALONE));
	OK(clEnqueueMigrateMemObjects(queue, 1, &other, 0, ALONE));
	OK(clFinish(queue));
}

static void lifetimes(void)
{
	cl_mem whole = make_buffer(1000);
	cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
	                                &(cl_buffer_region){ 0, 128 }, NULL);

	OK(clRetainMemObject(whole));
	OK(clReleaseMemObject(whole));
	OK(clReleaseMemObject(whole));
	clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 2000, 0));
	OK(clReleaseMemObject(part));
	OK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 3000, NULL, NULL)));
	OK(clReleaseProgram(program));
	OK(clReleaseKernel(kernel));
}

static void show_queue(cl_command_queue shown)
{
	cl_queue_properties list[8] = { 0 };
	cl_command_queue_properties bits;
	cl_ulong ns;
	cl_event event;
	size_t bytes;

	OK(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES, sizeof(bits), &bits, NULL));
	OK(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof(list), list, &bytes));
	printf("queue: %d, %zu bytes: %d %d\n", (int)bits, bytes, (int)list[0], (int)list[1]);
	SHOW(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, 1, list, NULL));
	launch_after(shown, NULL, &event);
	OK(clWaitForEvents(1, &event));
	OK(clReleaseCommandQueue(shown));
	SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(ns), &ns, NULL));
	OK(clReleaseEvent(event));
}

static cl_command_queue make_queue_with(cl_queue_properties key, cl_queue_properties value)
{
	return clCreateCommandQueueWithProperties(context, device,
	                                          (cl_queue_properties[]){ key, value, 0 }, NULL);
}

static void CL_CALLBACK note_end(cl_context ended, void *flag)
{
	*(_Atomic int *)flag = 1;
}

/* Prints all that could give a profiler away. */
static void mirror(void)
{
	static _Atomic int has_ended;
	cl_event gate = clCreateUserEvent(context, NULL), event;
	cl_int status;
	cl_uint references;

	show_queue(make_queue(0));
	show_queue(make_queue(CL_QUEUE_PROFILING_ENABLE));
	show_queue(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
	show_queue(make_queue_with(0, 0));
	show_queue(make_queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
	show_queue(make_queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE));
	SHOW(!make_queue_with(12345, 1));
	SHOW((clCreateCommandQueue(context, device, 1u << 20, &status), status));
	SHOW((clCreateBuffer(context, 0, 0, NULL, &status), status));
	SHOW(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 1u << 20, host, ALONE));
	SHOW(clEnqueueNDRangeKernel(NULL, kernel, 1, NULL, &one, &one, ALONE));
	SHOW(clEnqueueNDRangeKernel(queue, kernel, 7, NULL, &one, &one, ALONE));
	SHOW(clEnqueueFillBuffer(queue, data, "", 1, 0, 1, 3, NULL, NULL));
	SHOW(clWaitForEvents(0, NULL));
	SHOW(clFinish(NULL));
	SHOW(clReleaseEvent(NULL));
	SHOW(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
	SHOW(clGetEventProfilingInfo(gate, CL_PROFILING_COMMAND_END, 0, NULL, NULL));

	launch_after(queue, &gate, &event);
	OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof(references), &references, NULL));
	SHOW(references);
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	errno = ENOTTY;
	plain();
	SHOW(errno);

	/* Any event that was kept would keep the context too. */
	OK(clSetContextDestructorCallback(context, note_end, &has_ended));
	OK(clReleaseEvent(gate) | clReleaseEvent(event) | clReleaseKernel(kernel));
	OK(clReleaseProgram(program) | clReleaseMemObject(data) | clReleaseCommandQueue(queue));
	OK(clReleaseContext(context));
	for (int i = 0; i < 10000 && !has_ended; i++)
		usleep(1000);
	SHOW(has_ended);
}

/* The first kernel runs last. */
static void out_of_order(void)
{
	cl_command_queue loose = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	cl_event gate = clCreateUserEvent(context, NULL), event;

	launch_after(loose, &gate, NULL);
	for (int i = 0; i < 99; i++) {
		OK(clEnqueueFillBuffer(loose, make_buffer(8), "", 1, 0, 8, 0, NULL, &event));
		OK(clWaitForEvents(1, &event));
	}
	OK(clEnqueueBarrierWithWaitList(loose, ALONE));
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	OK(clFinish(loose));
}

static void *run_thread(void *unused)
{
	cl_command_queue own = make_queue(0);
	cl_kernel mine = make_kernel();
	cl_mem buffer = make_buffer(8);

	OK(clSetKernelArg(mine, 0, sizeof(cl_mem), &buffer));
	for (int i = 1; i <= 500; i++) {
		OK(clEnqueueNDRangeKernel(own, mine, 1, NULL, &one, &one, ALONE));
		if (i % 10 == 0)
			OK(clFinish(own));
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[4];

	plain();
	for (int i = 0; i < 4; i++)
		CHECK(!pthread_create(&all[i], NULL, run_thread, NULL));
	for (int i = 0; i < 4; i++)
		pthread_join(all[i], NULL);
}

/* Two queues take turns for over a second, so that a drifting clock shows. */
static void slowly(void)
{
	cl_command_queue other = make_queue(0);
	cl_event event;

	for (int i = 0; i < 100; i++) {
		launch_after(queue, NULL, &event);
		launch_after(other, &event, NULL);
		OK(i % 10 == 9 ? clFinish(other) : clFlush(other));
		usleep(15000);
	}
}

static void forks(void)
{
	cl_mem spare = make_buffer(8);

	for (int i = 0; i < 5; i++) {
		pid_t child = fork();

		/* Only while the driver's threads are idle can a child count on its locks. */
		if (!child)
			exit(i ? 0 : clReleaseMemObject(spare));
		CHECK(wait_for(child) == 0);
		launch(20);
	}
	OK(clFinish(queue));
}

static void in_flight(void)
{
	cl_event gate = clCreateUserEvent(context, NULL);

	plain();
	launch_after(queue, &gate, NULL);
	launch(2);
}

/* Without a wait, so that only the regular flush can save these. */
static void launch_and_poll(void)
{
	cl_event last;
	cl_int status;

	launch(99);
	launch_after(queue, NULL, &last);
	do
		OK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
		                  NULL));
	while (status != CL_COMPLETE && !usleep(1000));
}

static void killed(void)
{
	launch_and_poll();
	sleep(1);
	raise(SIGKILL);
}

static void quick(void)
{
	launch_and_poll();
	quick_exit(0);
}

static void paused(void)
{
	cw_pause();
	launch(50);
	cw_resume();
	plain();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "plain", plain },         { "shapes", shapes },
		{ "transfers", transfers }, { "lifetimes", lifetimes },
		{ "mirror", mirror },       { "out_of_order", out_of_order },
		{ "threads", threads },     { "slowly", slowly },
		{ "forks", forks },         { "in_flight", in_flight },
		{ "killed", killed },       { "quick_exit", quick },
		{ "paused", paused },       { "polled", launch_and_poll },
		{ "late_handler", plain },  { "in_child", plain },
	};
	cl_uint nr_platforms;
	pid_t child;

	CHECK(argc == 2);
	if (!strcmp(argv[1], "late_handler"))
		atexit(plain);
	if (!strcmp(argv[1], "in_child") && !clGetPlatformIDs(0, NULL, &nr_platforms) &&
	    (child = fork()))
		return wait_for(child);
	set_up();
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
