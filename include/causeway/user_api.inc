/*
 * The user API of rocprof-sys and Omnitrace, which differ in their prefix alone.
 * SPDX-License-Identifier: MIT
 *
 * Include <rocprofiler-systems/user.h> or <omnitrace/user.h>, not this. They define CW_LOWER_(x) as
 * rocprofsys_x or omnitrace_x, and CW_UPPER_(x) as the same in capitals.
 */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only the first four have had the same numbers in every release. */
typedef enum CW_UPPER_(CATEGORIES) {
	CW_UPPER_(CATEGORY_NONE),
	CW_UPPER_(CATEGORY_PYTHON),
	CW_UPPER_(CATEGORY_USER),
	CW_UPPER_(CATEGORY_HOST),
	CW_UPPER_(CATEGORY_DEVICE_HIP),
	CW_UPPER_(CATEGORY_DEVICE_HSA),
	CW_UPPER_(CATEGORY_ROCM_HIP),
	CW_UPPER_(CATEGORY_ROCM_HSA),
	CW_UPPER_(CATEGORY_ROCM_ROCTX),
	CW_UPPER_(CATEGORY_ROCM_SMI),
	CW_UPPER_(CATEGORY_ROCM_SMI_BUSY),
	CW_UPPER_(CATEGORY_ROCM_SMI_TEMP),
	CW_UPPER_(CATEGORY_ROCM_SMI_POWER),
	CW_UPPER_(CATEGORY_ROCM_SMI_MEMORY_USAGE),
	CW_UPPER_(CATEGORY_ROCM_RCCL),
	CW_UPPER_(CATEGORY_ROCTRACER),
	CW_UPPER_(CATEGORY_ROCPROFILER),
	CW_UPPER_(CATEGORY_SAMPLING),
	CW_UPPER_(CATEGORY_PTHREAD),
	CW_UPPER_(CATEGORY_KOKKOS),
	CW_UPPER_(CATEGORY_MPI),
	CW_UPPER_(CATEGORY_OMPT),
	CW_UPPER_(CATEGORY_PROCESS_SAMPLING),
	CW_UPPER_(CATEGORY_COMM_DATA),
	CW_UPPER_(CATEGORY_CAUSAL),
	CW_UPPER_(CATEGORY_CPU_FREQ),
	CW_UPPER_(CATEGORY_PROCESS_PAGE),
	CW_UPPER_(CATEGORY_PROCESS_VIRT),
	CW_UPPER_(CATEGORY_PROCESS_PEAK),
	CW_UPPER_(CATEGORY_PROCESS_CONTEXT_SWITCH),
	CW_UPPER_(CATEGORY_PROCESS_PAGE_FAULT),
	CW_UPPER_(CATEGORY_PROCESS_USER_MODE_TIME),
	CW_UPPER_(CATEGORY_PROCESS_KERNEL_MODE_TIME),
	CW_UPPER_(CATEGORY_THREAD_WALL_TIME),
	CW_UPPER_(CATEGORY_THREAD_CPU_TIME),
	CW_UPPER_(CATEGORY_THREAD_PAGE_FAULT),
	CW_UPPER_(CATEGORY_THREAD_PEAK_MEMORY),
	CW_UPPER_(CATEGORY_THREAD_CONTEXT_SWITCH),
	CW_UPPER_(CATEGORY_THREAD_HARDWARE_COUNTER),
	CW_UPPER_(CATEGORY_KERNEL_HARDWARE_COUNTER),
	CW_UPPER_(CATEGORY_NUMA),
	CW_UPPER_(CATEGORY_TIMER_SAMPLING),
	CW_UPPER_(CATEGORY_OVERFLOW_SAMPLING),
	CW_UPPER_(CATEGORY_LAST)
} CW_LOWER_(category_t);

typedef enum CW_UPPER_(ANNOTATION_TYPE) {
	CW_UPPER_(VALUE_NONE) = 0,
	CW_UPPER_(VALUE_CSTR) = 1, CW_UPPER_(STRING) = 1,
	CW_UPPER_(VALUE_SIZE_T) = 2, CW_UPPER_(SIZE_T) = 2,
	CW_UPPER_(VALUE_INT64) = 3, CW_UPPER_(INT64) = 3, CW_UPPER_(I64) = 3,
	CW_UPPER_(VALUE_UINT64) = 4, CW_UPPER_(UINT64) = 4, CW_UPPER_(U64) = 4,
	CW_UPPER_(VALUE_FLOAT64) = 5, CW_UPPER_(FLOAT64) = 5, CW_UPPER_(FP64) = 5,
	CW_UPPER_(VALUE_VOID_P) = 6, CW_UPPER_(VOID_P) = 6, CW_UPPER_(PTR) = 6,
	CW_UPPER_(VALUE_INT32) = 7, CW_UPPER_(INT32) = 7, CW_UPPER_(I32) = 7,
	CW_UPPER_(VALUE_UINT32) = 8, CW_UPPER_(UINT32) = 8, CW_UPPER_(U32) = 8,
	CW_UPPER_(VALUE_FLOAT32) = 9, CW_UPPER_(FLOAT32) = 9, CW_UPPER_(FP32) = 9,
	CW_UPPER_(VALUE_INT16) = 10, CW_UPPER_(INT16) = 10, CW_UPPER_(I16) = 10,
	CW_UPPER_(VALUE_UINT16) = 11, CW_UPPER_(UINT16) = 11, CW_UPPER_(U16) = 11,
	CW_UPPER_(VALUE_LAST) = 12
} CW_LOWER_(annotation_type_t);

/* `value` is the string or the pointer itself, or else points at the number. */
typedef struct CW_LOWER_(annotation) {
	const char *name;
	uintptr_t type;
	void *value;
} CW_LOWER_(annotation_t);

typedef enum CW_UPPER_(USER_ERROR) {
	CW_UPPER_(USER_SUCCESS),
	CW_UPPER_(USER_ERROR_NO_BINDING), /* no profiler, or a null callback */
	CW_UPPER_(USER_ERROR_BAD_VALUE),
	CW_UPPER_(USER_ERROR_INVALID_CATEGORY),
	CW_UPPER_(USER_ERROR_INTERNAL), /* a callback returned something other than 0 */
	CW_UPPER_(USER_ERROR_LAST)
} CW_LOWER_(user_error_t);

typedef enum CW_UPPER_(USER_CONFIGURE_MODE) {
	CW_UPPER_(USER_UNION_CONFIG),     /* takes the callbacks that are not null */
	CW_UPPER_(USER_REPLACE_CONFIG),   /* takes them all */
	CW_UPPER_(USER_INTERSECT_CONFIG), /* clears those that differ */
	CW_UPPER_(USER_CONFIGURE_MODE_LAST)
} CW_LOWER_(user_configure_mode_t);

typedef int (*CW_LOWER_(trace_func_t))(void);
typedef int (*CW_LOWER_(region_func_t))(const char *);
typedef int (*CW_LOWER_(annotated_region_func_t))(const char *, CW_LOWER_(annotation_t) *, size_t);

/* What the functions of the same names call. */
typedef struct CW_LOWER_(user_callbacks) {
	CW_LOWER_(trace_func_t) start_trace, stop_trace, start_thread_trace, stop_thread_trace;
	CW_LOWER_(region_func_t) push_region, pop_region, progress;
	CW_LOWER_(annotated_region_func_t) push_annotated_region, pop_annotated_region,
		annotated_progress;
} CW_LOWER_(user_callbacks_t);

#pragma GCC visibility push(default)

/*
 * Switch the tracing of native and Python calls, for this thread and those that start later.
 * Regions and samples are recorded either way.
 */
int CW_LOWER_(user_start_trace)(void);
int CW_LOWER_(user_stop_trace)(void);
/* The same for this thread alone. */
int CW_LOWER_(user_start_thread_trace)(void);
int CW_LOWER_(user_stop_thread_trace)(void);

/* A region on this thread. In a causal experiment it is a latency point, and may change threads. */
int CW_LOWER_(user_push_region)(const char *name);
int CW_LOWER_(user_pop_region)(const char *name);
int CW_LOWER_(user_push_annotated_region)(const char *name, CW_LOWER_(annotation_t) *list,
                                          size_t count);
int CW_LOWER_(user_pop_annotated_region)(const char *name, CW_LOWER_(annotation_t) *list,
                                         size_t count);

/* One unit of useful work is done. */
int CW_LOWER_(user_progress)(const char *name);
int CW_LOWER_(user_annotated_progress)(const char *name, CW_LOWER_(annotation_t) *list,
                                       size_t count);

/* `previous` may be null. */
int CW_LOWER_(user_configure)(CW_LOWER_(user_configure_mode_t) mode,
                              CW_LOWER_(user_callbacks_t) callbacks,
                              CW_LOWER_(user_callbacks_t) *previous);
int CW_LOWER_(user_get_callbacks)(CW_LOWER_(user_callbacks_t) *callbacks);
const char *CW_LOWER_(user_error_string)(int code);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#undef CW_LOWER_
#undef CW_UPPER_
