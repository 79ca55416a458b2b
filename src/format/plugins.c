#include "format/plugins.h"

#include <stddef.h>

const struct cw_plugin cw_plugins[CW_NR_PLUGINS] = {
	[CW_PLUGIN_CUDA] = { "cuda", "libcauseway-cuda.so", "CUDA_INJECTION64_PATH", NULL,
	                     "libcuda.so", "GPU work" },
	[CW_PLUGIN_NVTX] = { "nvtx", "libcauseway-cuda.so", "NVTX_INJECTION64_PATH" },
	/* rocprofiler-sdk loses a list's last item, unless a colon follows it. */
	[CW_PLUGIN_ROCM] = { "rocm", "libcauseway-rocm.so", "ROCP_TOOL_LIBRARIES", ":",
	                     "libhsa-runtime64.so", "GPU work" },
	/* Without it, ROCm ends a program that has a tool and lacks rocprofiler-sdk. */
	[CW_PLUGIN_ROCM_LOADER] = { "rocm", "libcauseway-rocm-loader.so",
	                            "ROCPROFILER_REGISTER_LIBRARY" },
	[CW_PLUGIN_OPENCL] = { "opencl", "libcauseway-opencl.so", "OPENCL_LAYERS", "", "libOpenCL",
	                       "GPU work" },
	[CW_PLUGIN_KOKKOS] = { "kokkos", "libcauseway-kokkos.so", "KOKKOS_TOOLS_LIBS", NULL,
	                       "kokkoscore", "Kokkos", "KOKKOS_PROFILE_LIBRARY" },
};
