/*
 * Compiles only if src/sources/rocm/abi.h agrees with ROCm's own headers. Without those headers
 * it is empty.
 */
#if __has_include(<rocprofiler-sdk/callback_tracing.h>)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include "sources/rocm/abi.h"

#define SAME(a, b) _Static_assert((long)(a) == (long)(b), #a " differs from " #b)
#define SAME_TYPE(a, b) _Static_assert(__builtin_types_compatible_p(a, b), #a " differs")
#define MEMBER(type, field) (((type *)0)->field)
#define RENAMED(ours, field, theirs, their_field)                          \
	SAME(offsetof(struct ours, field), offsetof(theirs, their_field)); \
	SAME(sizeof(MEMBER(struct ours, field)), sizeof(MEMBER(theirs, their_field)))
#define VALUE(name, infix) SAME(RP_##name, ROCPROFILER_##infix##name)
#define SIZE(name) SAME(sizeof(rp_##name), sizeof(rocprofiler_##name))

/* The SDK's functions. */
#define SDK_TYPE(name) rocprofiler_##name
#define SDK_FUNCTION(name, ...) \
	SAME_TYPE(__typeof__(rocprofiler_##name), rocprofiler_status_t(__VA_ARGS__));
RP_FUNCTIONS(SDK_FUNCTION, SDK_TYPE)
SAME_TYPE(__typeof__(rocprofiler_get_version), rp_get_version_t);
SAME_TYPE(rocprofiler_configure_func_t,
          rocprofiler_tool_configure_result_t *(*)(uint32_t, const char *, uint32_t,
                                                   rocprofiler_client_id_t *));
SAME_TYPE(rocprofiler_tool_initialize_t, int (*)(rocprofiler_client_finalize_t, void *));
SAME_TYPE(rocprofiler_tool_finalize_t, void (*)(void *));
SIZE(status_t);
SIZE(agent_version_t);
SIZE(callback_tracing_kind_t);
SIZE(external_correlation_id_request_kind_t);
SIZE(tracing_operation_t);
SIZE(context_id_t);
SIZE(user_data_t);

_Static_assert(ROCPROFILER_VERSION >= RP_FIRST_VERSION && ROCPROFILER_VERSION < RP_VERSION_2,
               "an unknown version");
VALUE(HSA_CORE_API, CALLBACK_TRACING_);
VALUE(HSA_AMD_EXT_API, CALLBACK_TRACING_);
VALUE(HSA_IMAGE_EXT_API, CALLBACK_TRACING_);
VALUE(HSA_FINALIZE_EXT_API, CALLBACK_TRACING_);
VALUE(HIP_RUNTIME_API, CALLBACK_TRACING_);
VALUE(HIP_COMPILER_API, CALLBACK_TRACING_);
VALUE(MARKER_CORE_API, CALLBACK_TRACING_);
VALUE(MARKER_CONTROL_API, CALLBACK_TRACING_);
VALUE(MARKER_NAME_API, CALLBACK_TRACING_);
VALUE(CODE_OBJECT, CALLBACK_TRACING_);
VALUE(KERNEL_DISPATCH, CALLBACK_TRACING_);
VALUE(MEMORY_COPY, CALLBACK_TRACING_);
VALUE(STATUS_ERROR, );
VALUE(PHASE_NONE, CALLBACK_);
VALUE(PHASE_ENTER, CALLBACK_);
VALUE(PHASE_EXIT, CALLBACK_);
SAME(RP_PHASE_ENTER, ROCPROFILER_CALLBACK_PHASE_LOAD);
VALUE(REQUEST_MEMORY_COPY, EXTERNAL_CORRELATION_);
VALUE(REQUEST_KERNEL_DISPATCH, EXTERNAL_CORRELATION_);
VALUE(AGENT_INFO_VERSION_0, );
VALUE(AGENT_TYPE_CPU, );
VALUE(AGENT_TYPE_GPU, );
SAME(RP_HEAPTYPE_FRAME_BUFFER_PUBLIC, HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC);
SAME(RP_HEAPTYPE_FRAME_BUFFER_PRIVATE, HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE);
VALUE(CODE_OBJECT_LOAD, );
VALUE(CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, );
VALUE(HOST_TO_HOST, MEMORY_COPY_);
VALUE(HOST_TO_DEVICE, MEMORY_COPY_);
VALUE(DEVICE_TO_HOST, MEMORY_COPY_);
VALUE(DEVICE_TO_DEVICE, MEMORY_COPY_);
VALUE(roctxMarkA, MARKER_CORE_API_ID_);
VALUE(roctxRangePushA, MARKER_CORE_API_ID_);
VALUE(roctxRangePop, MARKER_CORE_API_ID_);
VALUE(roctxRangeStartA, MARKER_CORE_API_ID_);
VALUE(roctxRangeStop, MARKER_CORE_API_ID_);
VALUE(roctxProfilerPause, MARKER_CONTROL_API_ID_);
VALUE(roctxProfilerResume, MARKER_CONTROL_API_ID_);
VALUE(roctxNameOsThread, MARKER_NAME_API_ID_);

#if ROCPROFILER_VERSION_MAJOR
#define CLIENT_ID rp_client_id_1
#define RECORD rp_record_1
#else
#define CLIENT_ID rp_client_id_0
#define RECORD rp_record_0
#endif

#define IN_CLIENT_ID(field) RENAMED(CLIENT_ID, field, rocprofiler_client_id_t, field)
IN_CLIENT_ID(name);
IN_CLIENT_ID(handle);

#define IN_RESULT(field) \
	RENAMED(rp_tool_configure_result, field, rocprofiler_tool_configure_result_t, field)
IN_RESULT(size);
IN_RESULT(initialize);
IN_RESULT(finalize);
IN_RESULT(tool_data);

#define IN_RECORD(field) RENAMED(RECORD, field, rocprofiler_callback_tracing_record_t, field)
IN_RECORD(context_id);
IN_RECORD(thread_id);
RENAMED(RECORD, internal, rocprofiler_callback_tracing_record_t, correlation_id.internal);
RENAMED(RECORD, external, rocprofiler_callback_tracing_record_t, correlation_id.external);
IN_RECORD(kind);
IN_RECORD(operation);
IN_RECORD(phase);
IN_RECORD(payload);
SAME(sizeof(struct RECORD), sizeof(rocprofiler_callback_tracing_record_t));

#define IN_BANK(field) RENAMED(rp_mem_bank, field, rocprofiler_agent_mem_bank_t, field)
IN_BANK(heap_type);
IN_BANK(size_in_bytes);
SAME(sizeof(struct rp_mem_bank), sizeof(rocprofiler_agent_mem_bank_t));

#define IN_AGENT(field) RENAMED(rp_agent, field, rocprofiler_agent_v0_t, field)
IN_AGENT(id);
IN_AGENT(type);
IN_AGENT(mem_banks_count);
IN_AGENT(lds_size_in_kb);
IN_AGENT(wave_front_size);
IN_AGENT(cu_count);
IN_AGENT(location_id);
IN_AGENT(domain);
IN_AGENT(max_engine_clk_ccompute);
IN_AGENT(max_engine_clk_fcompute);
IN_AGENT(mem_banks);
IN_AGENT(name);
IN_AGENT(vendor_name);
IN_AGENT(product_name);
IN_AGENT(logical_node_type_id);
_Static_assert(sizeof(struct rp_agent) <= sizeof(rocprofiler_agent_v0_t), "the SDK would refuse");

#define IN_MARKER(field, theirs) \
	RENAMED(rp_marker_data, field, rocprofiler_callback_tracing_marker_api_data_t, theirs)
IN_MARKER(message, args.roctxMarkA.message);
IN_MARKER(message, args.roctxRangePushA.message);
IN_MARKER(message, args.roctxRangeStartA.message);
IN_MARKER(message, args.roctxNameOsThread.name);
IN_MARKER(id, args.roctxRangeStop.id);
IN_MARKER(id, args.roctxProfilerPause.tid);
IN_MARKER(id, args.roctxProfilerResume.tid);
IN_MARKER(retval, retval.roctx_range_id_t_retval);

#define IN_CODE(field)                                                                            \
	RENAMED(rp_code_object_data, field, rocprofiler_callback_tracing_code_object_load_data_t, \
	        field)
IN_CODE(code_object_id);
IN_CODE(rocp_agent);
IN_CODE(uri);
IN_CODE(load_size);

#define IN_SYMBOL(field)                      \
	RENAMED(rp_kernel_symbol_data, field, \
	        rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t, field)
IN_SYMBOL(kernel_id);
IN_SYMBOL(code_object_id);
IN_SYMBOL(kernel_name);
IN_SYMBOL(group_segment_size);
IN_SYMBOL(private_segment_size);
IN_SYMBOL(arch_vgpr_count);
IN_SYMBOL(accum_vgpr_count);

#define IN_DISPATCH(field) \
	RENAMED(rp_dispatch_data, field, rocprofiler_callback_tracing_kernel_dispatch_data_t, field)
IN_DISPATCH(start_timestamp);
IN_DISPATCH(end_timestamp);
IN_DISPATCH(dispatch_info.agent_id);
IN_DISPATCH(dispatch_info.queue_id);
IN_DISPATCH(dispatch_info.kernel_id);
IN_DISPATCH(dispatch_info.private_segment_size);
IN_DISPATCH(dispatch_info.group_segment_size);
IN_DISPATCH(dispatch_info.workgroup_size);
IN_DISPATCH(dispatch_info.grid_size);

#define IN_COPY(field) \
	RENAMED(rp_copy_data, field, rocprofiler_callback_tracing_memory_copy_data_t, field)
IN_COPY(start_timestamp);
IN_COPY(end_timestamp);
IN_COPY(dst_agent_id);
IN_COPY(src_agent_id);
IN_COPY(bytes);

#define API_DATA(type, result_bytes)                                    \
	SAME(offsetof(type, args), offsetof(struct rp_api_data, args)); \
	SAME(offsetof(type, retval), sizeof(type) - result_bytes)
API_DATA(rocprofiler_callback_tracing_hip_api_data_t, RP_HIP_RESULT_BYTES);
API_DATA(rocprofiler_callback_tracing_hsa_api_data_t, RP_HSA_RESULT_BYTES);

/* The names and widths by which functions.c finds arguments. */
#define ARGUMENT(path, bytes) SAME(sizeof(MEMBER(rocprofiler_hip_api_args_t, path)), bytes)
ARGUMENT(hipLaunchKernel.stream, 8);
ARGUMENT(hipModuleLaunchKernel.stream, 8);
ARGUMENT(hipExtModuleLaunchKernel.stopEvent, 8);
ARGUMENT(hipGraphLaunch.stream, 8);
ARGUMENT(hipStreamWaitEvent.event, 8);
ARGUMENT(hipMalloc.ptr, 8);
ARGUMENT(hipMalloc.size, 8);
ARGUMENT(hipMallocAsync.dev_ptr, 8);
ARGUMENT(hipMemAllocPitch.dptr, 8);
ARGUMENT(hipMemAllocPitch.widthInBytes, 8);
ARGUMENT(hipMallocPitch.pitch, 8);
ARGUMENT(hipMallocPitch.width, 8);
ARGUMENT(hipMallocPitch.height, 8);
ARGUMENT(hipMemCreate.handle, 8);
ARGUMENT(hipMemcpy.sizeBytes, 8);
ARGUMENT(hipMemcpyHtoA.count, 8);
ARGUMENT(hipMemsetD32.count, 8);
ARGUMENT(hipMemcpy.kind, 4);
ARGUMENT(hipSetDevice.deviceId, 4);
ARGUMENT(hipStreamCreateWithFlags.flags, 4);

/* HIP and hiprtc */
#define HIP_TYPE(name) name
#define HIP_FUNCTION(result, name, ...) SAME_TYPE(__typeof__(name), result(__VA_ARGS__));
CW_HIP_FUNCTIONS(HIP_FUNCTION, HIP_TYPE)
CW_HIPRTC_FUNCTIONS(HIP_FUNCTION, HIP_TYPE)
SAME(sizeof(cw_hipError_t), sizeof(hipError_t));
SAME(sizeof(cw_hiprtcResult), sizeof(hiprtcResult));
SAME(CW_HIP_STREAM_PER_THREAD, hipStreamPerThread);
SAME(CW_HIP_STREAM_NON_BLOCKING, hipStreamNonBlocking);
SAME(CW_HIP_HOST_TO_HOST, hipMemcpyHostToHost);
SAME(CW_HIP_HOST_TO_DEVICE, hipMemcpyHostToDevice);
SAME(CW_HIP_DEVICE_TO_HOST, hipMemcpyDeviceToHost);
SAME(CW_HIP_DEVICE_TO_DEVICE, hipMemcpyDeviceToDevice);
#if HIP_VERSION_MAJOR >= 7
SAME(CW_HIP_STREAM_LEGACY, hipStreamLegacy);
SAME(CW_HIP_CONFIG_STREAM_OFFSET, offsetof(hipLaunchConfig_t, stream));
SAME(CW_HIP_CONFIG_STREAM_OFFSET, offsetof(HIP_LAUNCH_CONFIG, hStream));
#endif

#if __has_include(<roctracer/roctracer_roctx.h>)
#include <roctracer/roctracer_roctx.h>
RENAMED(cw_legacy_roctx_data, message, roctx_api_data_t, args.roctxRangePushA.message);
RENAMED(cw_legacy_roctx_data, id, roctx_api_data_t, args.roctxRangeStop.id);
SAME(RP_roctxMarkA, ROCTX_API_ID_roctxMarkA);
SAME(RP_roctxRangePushA, ROCTX_API_ID_roctxRangePushA);
SAME(RP_roctxRangePop, ROCTX_API_ID_roctxRangePop);
SAME(RP_roctxRangeStartA, ROCTX_API_ID_roctxRangeStartA);
SAME(RP_roctxRangeStop, ROCTX_API_ID_roctxRangeStop);
#endif
#endif
