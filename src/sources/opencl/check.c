/* For `causeway doctor`: uses OpenCL as a program would, through the system's loader. */
#include "format/backend_check.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/opencl/layer.h"

#define LOADER_FILE "libOpenCL.so.1"
#define LAYERS_VARIABLE "OPENCL_LAYERS"
#define MAX_PLATFORMS 16u

static void *loader;

/* Every loader has the functions of OpenCL 1.0. */
#define CL(function) ((__typeof__(function) *)dlsym(loader, #function))
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Returns NULL, or what is lacking. */
static const char *find_device(cl_device_id *device)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint count = 0;

	loader = dlopen(LOADER_FILE, RTLD_NOW);
	if (!loader)
		return LOADER_FILE " was not found";
	CL(clGetPlatformIDs)(MAX_PLATFORMS, platforms, &count);
	for (cl_uint i = 0; i < CW_MIN(count, MAX_PLATFORMS); i++)
		if (!CL(clGetDeviceIDs)(platforms[i], CL_DEVICE_TYPE_ALL, 1, device, NULL))
			return NULL;
	return "no OpenCL driver has a device. On Debian, pocl-opencl-icd has one for the CPU";
}

/* The only way to learn whether a loader takes layers is to offer it one. */
static const char *find_device_as_layer(cl_device_id *device)
{
	const char *variable = getenv(LAYERS_VARIABLE);
	char *theirs = variable ? strdup(variable) : NULL;
	Dl_info self;

	if (dladdr(&loader, &self))
		setenv(LAYERS_VARIABLE, self.dli_fname, 1);

	const char *lack = find_device(device);

	if (theirs)
		setenv(LAYERS_VARIABLE, theirs, 1);
	else
		unsetenv(LAYERS_VARIABLE);
	free(theirs);
	return lack;
}

enum cw_backend_state cw_backend_check(char *text, size_t capacity)
{
	cl_device_id device;
	const char *lack = find_device_as_layer(&device);
	char name[256] = "";

	if (lack) {
		snprintf(text, capacity, "%s", lack);
		return CW_BACKEND_ABSENT;
	}
	CL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof(name), name, NULL);
	snprintf(text, capacity, "%s, through %s of the loader", name,
	         cw_cl_layer_is_installed() ? "a layer" : "the symbol table");
	return CW_BACKEND_WORKS;
}

static const char *launch(cl_command_queue queue, cl_program program, unsigned nr_kernels)
{
	const size_t items = 1;
	cl_int status = CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL);
	cl_kernel kernel = status ? NULL : CL(clCreateKernel)(program, CW_SELFTEST_KERNEL, &status);

	if (!kernel)
		return "the OpenCL driver could not build a kernel";
	for (unsigned i = 0; i < nr_kernels && !status; i++)
		status = CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &items, &items, 0, NULL,
		                                    NULL);
	status |= CL(clFinish)(queue);
	CL(clReleaseKernel)(kernel);
	return status ? "the OpenCL driver could not run a kernel" : NULL;
}

const char *cw_backend_exercise(unsigned nr_kernels)
{
	const char *source = "__kernel void " CW_SELFTEST_KERNEL "(void) {}";
	cl_device_id device;
	const char *failure = find_device(&device);

	if (failure)
		return failure;

	cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);

	if (!context)
		return "the OpenCL driver could not make a context";

	cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
	cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);

	failure = queue && program ? launch(queue, program, nr_kernels)
	                           : "the OpenCL driver could not make a queue and a program";
	if (program)
		CL(clReleaseProgram)(program);
	if (queue)
		CL(clReleaseCommandQueue)(queue);
	CL(clReleaseContext)(context);
	return failure;
}
