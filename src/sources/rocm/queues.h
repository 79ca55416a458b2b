/*
 * The queues of the model. HIP spreads its streams over a few HSA queues, and copies go through
 * none. So work belongs to the stream that its call names, and only work without one is put on
 * its HSA queue. Such work is "stray": a wait for a stream may or may not cover it.
 */
#pragma once

#include "causeway/gpu.h"
#include "sources/rocm/abi.h"

#define CW_ROCM_COPY_ENGINES UINT64_MAX

struct cw_rocm_queue {
	const struct cw_gpu_agent *agent; /* NULL if unknown */
	uint32_t number;                  /* 0 for the default stream */
};

/* The calling thread's; NULL if unknown. */
const struct cw_gpu_agent *cw_rocm_current_device(void);
void cw_rocm_set_current_device(const struct cw_gpu_agent *agent);

void cw_rocm_stream_created(uint64_t stream, bool is_blocking);
void cw_rocm_stream_destroyed(uint64_t stream);
/* A kernel has shown which GPU the stream is on. */
void cw_rocm_stream_seen_on(uint64_t stream, const struct cw_gpu_agent *agent);
struct cw_rocm_queue cw_rocm_stream_queue(uint64_t stream);

/* Returns the queue's number. Stray copies share CW_ROCM_COPY_ENGINES. */
uint32_t cw_rocm_stray_started(uint64_t hsa_queue);
void cw_rocm_stray_ended(void);
/* Taken as a call begins, for cw_rocm_awaited_queue(). */
uint64_t cw_rocm_nr_strays_ended(void);
/* What a wait for that queue may have waited for: it alone, or CW_GPU_ALL_QUEUES. */
uint32_t cw_rocm_awaited_queue(struct cw_rocm_queue queue, uint64_t nr_strays_ended);
