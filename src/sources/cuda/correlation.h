/* CUPTI numbers calls in 32 bits, which a busy job uses up within hours. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* So seldom is the landmark written that threads do not contend for it. */
#define CW_CUDA_LANDMARK_STEP (1 << 24)

/* The number with those low bits that is nearest to a recent one. 0 still stands for no call. */
static inline uint64_t cw_cuda_widen(_Atomic uint64_t *landmark, uint32_t id)
{
	uint64_t recent = atomic_load_explicit(landmark, memory_order_relaxed);
	int64_t ahead = (int32_t)(id - (uint32_t)recent);
	uint64_t wide = ahead < 0 && (uint64_t)-ahead > recent ? id : recent + (uint64_t)ahead;

	if (id && wide >= recent + CW_CUDA_LANDMARK_STEP)
		atomic_store_explicit(landmark, wide, memory_order_relaxed);
	return id ? wide : 0;
}
