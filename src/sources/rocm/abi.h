/*
 * What we use of rocprofiler-sdk, HIP and ROCTx, so that the build needs none of their headers.
 * `rp_` stands for `rocprofiler_`. Where the SDK's 0.x and 1.x differ there are two structs.
 * tests/programs/rocm_declarations.c compares all of this with the real headers.
 */
#pragma once

#include "base/compiler.h"

/* Major * 10000 + minor * 100 + patch. */
enum { RP_FIRST_VERSION = 400, RP_VERSION_1 = 10000, RP_VERSION_2 = 20000 };

enum rp_kind {
	RP_HSA_CORE_API = 1,
	RP_HSA_AMD_EXT_API,
	RP_HSA_IMAGE_EXT_API,
	RP_HSA_FINALIZE_EXT_API,
	RP_HIP_RUNTIME_API,
	RP_HIP_COMPILER_API,
	RP_MARKER_CORE_API,
	RP_MARKER_CONTROL_API,
	RP_MARKER_NAME_API,
	RP_CODE_OBJECT,
	RP_KERNEL_DISPATCH = 12,
	RP_MEMORY_COPY,
};

enum { RP_STATUS_ERROR = 1 };
enum { RP_PHASE_NONE, RP_PHASE_ENTER, RP_PHASE_EXIT };
enum { RP_REQUEST_MEMORY_COPY = 10, RP_REQUEST_KERNEL_DISPATCH };
enum { RP_AGENT_INFO_VERSION_0 = 1 };
enum { RP_AGENT_TYPE_CPU = 1, RP_AGENT_TYPE_GPU };
enum { RP_HEAPTYPE_FRAME_BUFFER_PUBLIC = 1, RP_HEAPTYPE_FRAME_BUFFER_PRIVATE };

/* Operations */
enum { RP_CODE_OBJECT_LOAD = 1, RP_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER };
enum { RP_HOST_TO_HOST = 1, RP_HOST_TO_DEVICE, RP_DEVICE_TO_HOST, RP_DEVICE_TO_DEVICE };
enum {
	RP_roctxMarkA,
	RP_roctxRangePushA,
	RP_roctxRangePop,
	RP_roctxRangeStartA,
	RP_roctxRangeStop
};
enum { RP_roctxProfilerPause, RP_roctxProfilerResume };
enum { RP_roctxNameOsThread };

typedef unsigned rp_status_t, rp_agent_version_t, rp_callback_tracing_kind_t,
	rp_external_correlation_id_request_kind_t;
typedef int32_t rp_tracing_operation_t;

typedef struct {
	uint64_t handle;
} rp_context_id_t;

typedef union {
	uint64_t value;
	void *ptr;
} rp_user_data_t;

struct rp_client_id_0 {
	const char *name;
	uint32_t handle;
};

struct rp_client_id_1 {
	size_t size;
	const char *name;
	uint32_t handle;
};

struct rp_tool_configure_result {
	size_t size;
	int (*initialize)(void (*finalize_early)(void), void *tool_data);
	void (*finalize)(void *tool_data);
	void *tool_data;
};

struct rp_record_0 {
	uint64_t context_id, thread_id, internal;
	rp_user_data_t external;
	uint32_t kind, operation, phase;
	void *payload;
};

typedef struct rp_record_1 {
	uint64_t context_id, thread_id, internal;
	rp_user_data_t external;
	uint64_t ancestor;
	uint32_t kind, operation, phase;
	void *payload;
} rp_callback_tracing_record_t;

struct rp_mem_bank {
	uint32_t heap_type, unused[3];
	uint64_t size_in_bytes;
};

/* Later versions go on after this. */
struct rp_agent {
	uint64_t size, id;
	uint32_t type, unused_1[2], mem_banks_count, unused_2[5], lds_size_in_kb, unused_3[2];
	uint32_t wave_front_size, unused_4, cu_count, unused_5[8], location_id, domain, unused_6[5];
	uint32_t max_engine_clk_ccompute, max_engine_clk_fcompute, unused_7[20];
	const struct rp_mem_bank *mem_banks;
	const void *unused_8[2];
	const char *name, *vendor_name, *product_name, *model_name;
	uint32_t node_id;
	int32_t logical_node_id, logical_node_type_id;
};

/* Payloads, as far as we read them. */

/* The arguments' size varies with the release. The result follows them, and ends the payload. */
struct rp_api_data {
	uint64_t size, args[];
};

enum { RP_HIP_RESULT_BYTES = 24, RP_HSA_RESULT_BYTES = 8 };

struct rp_marker_data {
	uint64_t size;
	union {
		const char *message;
		uint64_t id; /* of a range or a thread */
	};
	uint64_t unused, retval;
};

struct rp_code_object_data {
	uint64_t size, code_object_id, rocp_agent, hsa_agent;
	const char *uri;
	uint64_t load_base, load_size;
};

struct rp_kernel_symbol_data {
	uint64_t size, kernel_id, code_object_id;
	const char *kernel_name;
	uint64_t kernel_object;
	uint32_t kernarg_segment_size, kernarg_segment_alignment;
	uint32_t group_segment_size, private_segment_size;
	uint32_t sgpr_count, arch_vgpr_count, accum_vgpr_count;
};

struct rp_dispatch_info {
	uint64_t size, agent_id, queue_id, kernel_id, dispatch_id;
	uint32_t private_segment_size, group_segment_size, workgroup_size[3], grid_size[3];
};

struct rp_dispatch_data {
	uint64_t size, start_timestamp, end_timestamp;
	struct rp_dispatch_info dispatch_info;
};

struct rp_copy_data {
	uint64_t size, start_timestamp, end_timestamp, dst_agent_id, src_agent_id, bytes;
};

/* X(name, parameters...), each returning a status. T() gives a type its prefix. */
#define RP_FUNCTIONS(X, T)                                                                    \
	X(create_context, T(context_id_t) *)                                                  \
	X(start_context, T(context_id_t))                                                     \
	X(configure_callback_tracing_service, T(context_id_t), T(callback_tracing_kind_t),    \
	  const T(tracing_operation_t) *, size_t,                                             \
	  void (*)(T(callback_tracing_record_t), T(user_data_t) *, void *), void *)           \
	X(configure_external_correlation_id_request_service, T(context_id_t),                 \
	  const T(external_correlation_id_request_kind_t) *, size_t,                          \
	  int (*)(uint64_t, T(context_id_t), T(external_correlation_id_request_kind_t),       \
	          T(tracing_operation_t), uint64_t, T(user_data_t) *, void *),                \
	  void *)                                                                             \
	X(query_available_agents, T(agent_version_t),                                         \
	  T(status_t) (*)(T(agent_version_t), const void **, size_t, void *), size_t, void *) \
	X(query_callback_tracing_kind_operation_name, T(callback_tracing_kind_t),             \
	  T(tracing_operation_t), const char **, uint64_t *)                                  \
	X(iterate_callback_tracing_kind_operations, T(callback_tracing_kind_t),               \
	  int (*)(T(callback_tracing_kind_t), T(tracing_operation_t), void *), void *)        \
	X(iterate_callback_tracing_kind_operation_args, T(callback_tracing_record_t),         \
	  int (*)(T(callback_tracing_kind_t), T(tracing_operation_t), uint32_t, const void *, \
	          int32_t, const char *, const char *, const char *, int32_t, void *),        \
	  int32_t, void *)

typedef rp_status_t rp_get_version_t(uint32_t *major, uint32_t *minor, uint32_t *patch);

/* HIP */

enum { CW_HIP_STREAM_LEGACY = 1, CW_HIP_STREAM_PER_THREAD = 2, CW_HIP_STREAM_NON_BLOCKING = 1 };
/* In hipLaunchConfig_t and HIP_LAUNCH_CONFIG alike. */
enum { CW_HIP_CONFIG_STREAM_OFFSET = 32 };

enum { CW_HIP_HOST_TO_HOST, CW_HIP_HOST_TO_DEVICE, CW_HIP_DEVICE_TO_HOST, CW_HIP_DEVICE_TO_DEVICE };

typedef unsigned cw_hipError_t, cw_hiprtcResult;
typedef void *cw_hipModule_t, *cw_hipFunction_t, *cw_hipStream_t, *cw_hiprtcProgram;

/* X(result, name, parameters...) */
#define CW_HIP_FUNCTIONS(X, T)                                                                   \
	X(const char *, hipGetErrorString, T(hipError_t))                                        \
	X(T(hipError_t), hipGetDeviceCount, int *)                                               \
	X(T(hipError_t), hipModuleLoadData, T(hipModule_t) *, const void *)                      \
	X(T(hipError_t), hipModuleGetFunction, T(hipFunction_t) *, T(hipModule_t), const char *) \
	X(T(hipError_t), hipModuleLaunchKernel, T(hipFunction_t), unsigned, unsigned, unsigned,  \
	  unsigned, unsigned, unsigned, unsigned, T(hipStream_t), void **, void **)              \
	X(T(hipError_t), hipDeviceSynchronize, void)

#define CW_HIPRTC_FUNCTIONS(X, T)                                                               \
	X(const char *, hiprtcGetErrorString, T(hiprtcResult))                                  \
	X(T(hiprtcResult), hiprtcCreateProgram, T(hiprtcProgram) *, const char *, const char *, \
	  int, const char **, const char **)                                                    \
	X(T(hiprtcResult), hiprtcCompileProgram, T(hiprtcProgram), int, const char **)          \
	X(T(hiprtcResult), hiprtcGetCodeSize, T(hiprtcProgram), size_t *)                       \
	X(T(hiprtcResult), hiprtcGetCode, T(hiprtcProgram), char *)                             \
	X(T(hiprtcResult), hiprtcDestroyProgram, T(hiprtcProgram) *)

/* What the older libroctx64 gives its tracer. Its operations are numbered as the SDK's. */
struct cw_legacy_roctx_data {
	const char *message;
	uint64_t id;
};
