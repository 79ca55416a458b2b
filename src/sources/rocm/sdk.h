/* rocprofiler-sdk, with the differences between its two ABIs hidden. */
#pragma once

#include "causeway/gpu.h"
#include "sources/rocm/abi.h"

#define CW_SDK_TYPE(name) rp_##name
#define CW_SDK_POINTER(name, ...) rp_status_t (*name)(__VA_ARGS__);

extern struct cw_sdk {
	RP_FUNCTIONS(CW_SDK_POINTER, CW_SDK_TYPE)
	rp_context_id_t context;
} cw_sdk;

/* Both ABIs' records arrive in the newer form. `slot` lasts from an entry to its exit. */
typedef struct rp_record_1 cw_sdk_record;
typedef void cw_sdk_handler(const cw_sdk_record *record, rp_user_data_t *slot);

/* Looks in the library with that address in it. Returns NULL, or the function that it lacks. */
const char *cw_sdk_find(const void *address, uint32_t version);
/* No operations means all of them. */
rp_status_t cw_sdk_subscribe(enum rp_kind kind, const rp_tracing_operation_t *operations,
                             size_t nr_operations, cw_sdk_handler *handler);
/* Slow, since the SDK prints each one. */
void cw_sdk_visit_arguments(const cw_sdk_record *record, cw_gpu_argument_visitor *visit,
                            void *data);
/* What to take from the SDK's times to get CLOCK_MONOTONIC. */
int64_t cw_sdk_clock_offset_ns(void);
