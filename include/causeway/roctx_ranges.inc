/* What both generations of ROCTx have. Include <roctracer/roctx.h> or the SDK's, not this. */
#ifndef CAUSEWAY_ROCTX_RANGES_INC
#define CAUSEWAY_ROCTX_RANGES_INC

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef uint64_t roctx_range_id_t;

void roctxMarkA(const char *message);
/* These nest on a thread, and return the level, from 0. A pop with nothing open returns -1. */
int roctxRangePushA(const char *message);
int roctxRangePop(void);
/* These may overlap, and end on another thread. */
roctx_range_id_t roctxRangeStartA(const char *message);
void roctxRangeStop(roctx_range_id_t range);

#define roctxMark(message) roctxMarkA(message)
#define roctxRangePush(message) roctxRangePushA(message)
#define roctxRangeStart(message) roctxRangeStartA(message)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
