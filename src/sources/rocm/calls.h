/* Calls of HIP and HSA, and the waits and allocations that they stand for. */
#pragma once

#include "sources/device/device.h"
#include "sources/rocm/functions.h"
#include "sources/rocm/queues.h"

struct cw_rocm_call {
	struct cw_device_call state;
	const struct cw_rocm_function *function;
	const cw_sdk_record *record; /* only within a callback */
	struct cw_rocm_call *parent, *owner;
	uint64_t nr_strays_ended;

	bool has_stream;
	uint64_t stream;
	struct cw_rocm_queue queue;
	/* Of a copy or a memset. Its first operation takes the bytes. */
	enum cw_gpu_direction direction;
	uint64_t unclaimed_bytes;
};

cw_sdk_handler cw_rocm_hear_call;
/* The call that work belongs to if this thread enqueues it now: HIP's rather than HSA's. Or NULL.
 */
struct cw_rocm_call *cw_rocm_current_call(void);
