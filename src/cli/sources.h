/* What --trace and --no-trace name. */
#pragma once

/* In the order of enum cw_source_bit. */
#define CW_SOURCE_NAMES "sampler|regions|metrics|python|torch|gil|cuda|nvtx|rocm|opencl"

enum cw_source_bit {
	CW_SOURCE_SAMPLER = 1,
	CW_SOURCE_REGIONS = 2,
	CW_SOURCE_METRICS = 4,
	CW_SOURCE_PYTHON = 8,
	CW_SOURCE_TORCH = 16,
	CW_SOURCE_GIL = 32,
	CW_SOURCE_FIRST_PLUGIN = 64, /* the others follow, in the order of enum cw_plugin_id */
};
