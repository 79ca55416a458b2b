#include "sources/opencl/layer.h"

#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
/* Older headers lack these, and ocl-icd 2.3.5 takes no layer that does. */
cl_int clInitLayerWithProperties(cl_uint nr_entries, const cl_icd_dispatch *next, cl_uint *nr_ours,
                                 const cl_icd_dispatch **ours, const cl_properties *properties);
cl_int clDeinitLayer(void);
#pragma GCC visibility pop

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "sources/opencl/agents.h"
#include "sources/opencl/commands.h"
#include "sources/opencl/loader/plain.h"
#include "sources/opencl/memory.h"
#include "sources/opencl/programs.h"
#include "sources/opencl/queues.h"
#include "sources/opencl/transfers.h"

static const void *loader_code; /* of the one that has installed us */
static pthread_once_t started = PTHREAD_ONCE_INIT;
static bool is_recording;

/* We call it from our own thread, and at exit, so the program's dlclose() must not unload it. */
static void keep_loader(void)
{
	Dl_info loader;

	if (dladdr(loader_code, &loader))
		dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* At the first call: a tool that used OpenCL during the loader's own start could deadlock. */
static void start(void)
{
	static const struct cw_device_backend backend = { CW_GPU_OPENCL };
	const int program_errno = errno;

	is_recording = cw_device_start();
	if (is_recording) {
		keep_loader();
		cw_cl_add_hooks(cw_cl_agent_hooks);
		cw_cl_add_hooks(cw_cl_command_hooks);
		cw_cl_add_hooks(cw_cl_memory_hooks);
		cw_cl_add_hooks(cw_cl_program_hooks);
		cw_cl_add_hooks(cw_cl_queue_hooks);
		cw_cl_add_hooks(cw_cl_transfer_hooks);
		cw_cl_prepare_functions();
		cw_device_add_backend(&backend);
	}
	errno = program_errno;
}

static uintptr_t cw_cl_trace(const struct cw_cl_function *function,
                             const union cw_cl_arguments *arguments)
{

	/* A tool's own calls pass us by, so they never meet a lock that is held around the tool. */
	if (cw_device_is_in_tool())
		return function->forward(arguments);
	pthread_once(&started, start);
	if (!is_recording || !(function->is_traced || function->hook.run))
		return function->forward(arguments);
	return cw_cl_run(function, arguments);
}

#include "opencl_wrappers.h"

bool cw_cl_layer_is_installed(void)
{
	return loader_code;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

	if (name != CL_LAYER_API_VERSION || (value && capacity < sizeof(version)))
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, &version, sizeof(version));
	if (size)
		*size = sizeof(version);
	return CL_SUCCESS;
}

static void report_second_loader(void)
{
	pthread_once(&started, start);
	if (is_recording)
		cw_device_problem(true, "the process has two OpenCL loaders, and only the first is "
		                        "traced. Make all its libraries use one");
}

static bool is_our_loader(const void *code)
{
	Dl_info ours, theirs;

	return dladdr(loader_code, &ours) && dladdr(code, &theirs) &&
	       ours.dli_fbase == theirs.dli_fbase;
}

uint64_t cw_cl_find_wrapper(const char *name, uint64_t real)
{
	const struct cw_cl_function *function = cw_cl_functions;

	while (function < cw_cl_functions + CW_CL_NR_FUNCTIONS && strcmp(function->name, name) != 0)
		function++;
	if (function == cw_cl_functions + CW_CL_NR_FUNCTIONS)
		return 0;
	if (!loader_code) {
		loader_code = (const void *)real;
		keep_loader();
	}
	if (!is_our_loader((const void *)real)) {
		if (function == &cw_cl_functions[CW_clGetPlatformIDs])
			report_second_loader();
		return 0;
	}

	uint64_t wrapper;

	memcpy((char *)&cw_cl_next + function->offset, &real, sizeof(real));
	memcpy(&wrapper, (const char *)&cw_cl_wrappers + function->offset, sizeof(wrapper));
	return wrapper;
}

static cl_int install(const void *caller, cl_uint nr_entries, const cl_icd_dispatch *next,
                      cl_uint *nr_ours, const cl_icd_dispatch **ours)
{
	const size_t nr_shared = CW_MIN(nr_entries, sizeof(cw_cl_next) / sizeof(void *));

	if (loader_code)
		report_second_loader();
	if (!next || !nr_ours || !ours || loader_code)
		return CL_INVALID_VALUE;
	memcpy(&cw_cl_next, next, nr_shared * sizeof(void *));
	*nr_ours = (cl_uint)nr_shared;
	*ours = &cw_cl_wrappers;
	loader_code = caller;
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint nr_entries, const cl_icd_dispatch *next, cl_uint *nr_ours,
                   const cl_icd_dispatch **ours)
{
	return install(__builtin_return_address(0), nr_entries, next, nr_ours, ours);
}

cl_int clInitLayerWithProperties(cl_uint nr_entries, const cl_icd_dispatch *next, cl_uint *nr_ours,
                                 const cl_icd_dispatch **ours, const cl_properties *properties)
{
	return install(__builtin_return_address(0), nr_entries, next, nr_ours, ours);
}

/* A loader that we trace stays until exit, and by then our own exit handler has run. */
cl_int clDeinitLayer(void)
{
	return CL_SUCCESS;
}
