/* For `causeway doctor`. */
#include "format/backend_check.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "sources/cuda/libraries.h"

/* NULL, or why not. */
static const char *start_driver(void)
{
	const char *failure = cw_driver_load();
	int count = 0;

	if (!failure && (cw_driver.cuInit(0) || cw_driver.cuDeviceGetCount(&count) || !count))
		return "the NVIDIA driver finds no GPU";
	return failure;
}

enum cw_backend_state cw_backend_check(char *text, size_t capacity)
{
	const char *absence = start_driver(), *failure = absence ? absence : cw_cupti_load();
	Dl_info library = { .dli_fname = "CUPTI" };
	char name[96] = "";

	if (failure) {
		snprintf(text, capacity, "%s", failure);
		return absence ? CW_BACKEND_ABSENT : CW_BACKEND_LIMITED;
	}
	cw_driver.cuDeviceGetName(name, sizeof(name), 0);
	dladdr((void *)cw_cupti.cuptiSubscribe, &library);
	snprintf(text, capacity, "%s, through %s%s", name, library.dli_fname,
	         strstr(library.dli_fname, ".so.12")
	                 ? ". CUPTI 12 has not been run on real hardware"
	                 : "");
	return CW_BACKEND_WORKS;
}

const char *cw_backend_exercise(unsigned nr_kernels)
{
	/* The driver compiles it for whatever GPU there is. */
	static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
				  ".visible .entry " CW_SELFTEST_KERNEL "() { ret; }\n";
	const char *failure = start_driver();
	CUcontext context;
	CUmodule module;
	CUfunction kernel;

	if (failure)
		return failure;
	if (cw_driver.cuDevicePrimaryCtxRetain(&context, 0) || cw_driver.cuCtxSetCurrent(context))
		return "no CUDA context could be made";
	if (cw_driver.cuModuleLoadData(&module, ptx) ||
	    cw_driver.cuModuleGetFunction(&kernel, module, CW_SELFTEST_KERNEL))
		return "the driver could not compile the test kernel";
	while (nr_kernels--)
		if (cw_driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL))
			return "the test kernel could not be launched";
	return cw_driver.cuCtxSynchronize() ? "the test kernel failed" : NULL;
}
