/* An OpenCL layer that gives the device a clock of its own, off by DRIFT_PPM and by an hour. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>

static cl_icd_dispatch layer;
static const cl_icd_dispatch *next;
static double drift;

static cl_int get_time(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                       size_t *size)
{
	cl_int status = next->clGetEventProfilingInfo(event, name, capacity, value, size);
	cl_ulong *ns = value;

	if (!status && ns)
		*ns += 3600000000000 + (cl_ulong)(cl_long)(drift * (double)*ns);
	return status;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size)
{
	if (name != CL_LAYER_API_VERSION || !value)
		return CL_INVALID_VALUE;
	*(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint nr_entries, const cl_icd_dispatch *target, cl_uint *nr_ours,
                   const cl_icd_dispatch **ours)
{
	const char *ppm = getenv("DRIFT_PPM");

	drift = ppm ? atof(ppm) / 1e6 : 0;
	next = target;
	layer.clGetEventProfilingInfo = get_time;
	*nr_ours = sizeof(layer) / sizeof(void *);
	*ours = &layer;
	return CL_SUCCESS;
}
