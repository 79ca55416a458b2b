#include "format/plugins.h"

#include <stddef.h>

const struct cw_plugin cw_plugins[CW_NR_PLUGINS] = {
	[CW_PLUGIN_CUDA] = { "cuda", "libcauseway-cuda.so", "CUDA_INJECTION64_PATH", NULL,
	                     "libcuda.so" },
	[CW_PLUGIN_NVTX] = { "nvtx", "libcauseway-cuda.so", "NVTX_INJECTION64_PATH", NULL, NULL },
	/* rocprofiler-sdk loses a list's last item, unless a colon follows it. */
	[CW_PLUGIN_ROCM] = { "rocm", "libcauseway-rocm.so", "ROCP_TOOL_LIBRARIES", ":",
	                     "libhsa-runtime64.so" },
	[CW_PLUGIN_OPENCL] = { "opencl", "libcauseway-opencl.so", "OPENCL_LAYERS", "",
	                       "libOpenCL.so" },
};
