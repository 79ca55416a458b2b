/* The ROCTx of rocprofiler-sdk, for machines without ROCm. Link with -lrocprofiler-sdk-roctx. */
#ifndef CAUSEWAY_SDK_ROCTX_H
#define CAUSEWAY_SDK_ROCTX_H

#include "../causeway/roctx_ranges.inc"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef uint64_t roctx_thread_id_t;
struct hsa_agent_s;
struct ihipStream_t;

/* Each returns 0 on success. The thread is the caller's own, or 0 for all. */
int roctxProfilerPause(roctx_thread_id_t thread);
int roctxProfilerResume(roctx_thread_id_t thread);
int roctxGetThreadId(roctx_thread_id_t *thread);
int roctxNameOsThread(const char *name);
int roctxNameHsaAgent(const char *name, const struct hsa_agent_s *agent);
int roctxNameHipDevice(const char *name, int device);
int roctxNameHipStream(const char *name, const struct ihipStream_t *stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
