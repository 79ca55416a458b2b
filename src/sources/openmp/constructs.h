/* The constructs that take more than one frame, whichever runtime tells of them. */
#pragma once

#include "sources/openmp/frames.h"

/* OMPT's numbers for the types of thread. */
enum { CW_OMP_INITIAL_THREAD = 1, CW_OMP_WORKER_THREAD };

/* On the thread that meets the construct. Returns NULL as cw_omp_open() does. */
struct cw_omp_frame *cw_omp_region_begin(enum cw_openmp_event event, uint32_t site,
                                         uint32_t requested);
void cw_omp_region_end(struct cw_omp_frame *region);
/* On each thread of the team. Reads nothing from `team`, which is in another thread's cache. */
struct cw_omp_frame *cw_omp_member_begin(enum cw_openmp_event event, uint32_t site,
                                         struct cw_omp_team *team, uint32_t index, uint32_t size);
/* At the region's last barrier, where only the first member's wait can be seen. Takes NULL too. */
void cw_omp_member_join(struct cw_omp_frame *member);

/* For a lock, or a critical, ordered or atomic construct. `wait` tells which. */
void cw_omp_acquiring(enum cw_openmp_event wait, uint64_t lock, const void *return_address);
void cw_omp_acquired(enum cw_openmp_event wait, uint64_t lock, const void *return_address);
void cw_omp_released(enum cw_openmp_event wait, uint64_t lock);
void cw_omp_locks_thread_stop(void);

/* An old runtime reports a failed omp_test_lock() as a wait that never ends. */
static inline void cw_omp_stop_acquiring(void)
{
	if (cw_omp_top && cw_omp_top->kind == CW_OMP_ACQUIRING)
		cw_omp_close(cw_omp_top);
}
