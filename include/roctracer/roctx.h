/* The older ROCTx, for machines without ROCm. Link with -lroctx64. */
#ifndef CAUSEWAY_ROCTRACER_ROCTX_H
#define CAUSEWAY_ROCTRACER_ROCTX_H

#include "../causeway/roctx_ranges.inc"

#ifndef ROCTX_VERSION_MAJOR
#define ROCTX_VERSION_MAJOR 4
#define ROCTX_VERSION_MINOR 1
#endif

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((visibility("default"))) uint32_t roctx_version_major(void);
__attribute__((visibility("default"))) uint32_t roctx_version_minor(void);

#ifdef __cplusplus
}
#endif

#endif
