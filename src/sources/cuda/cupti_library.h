/* CUPTI, found at run time. */
#pragma once

#include <cupti.h>

#include "base/compiler.h"

#define CW_CUPTI_FUNCTIONS(X)                      \
	X(cuptiSubscribe);                         \
	X(cuptiEnableCallback);                    \
	X(cuptiGetResultString);                   \
	X(cuptiActivityRegisterTimestampCallback); \
	X(cuptiActivityRegisterCallbacks);         \
	X(cuptiActivityEnable);                    \
	X(cuptiActivityFlushAll);                  \
	X(cuptiActivityGetNextRecord);             \
	X(cuptiActivityGetNumDroppedRecords)

#define CW_CUPTI_FIELD(name) __typeof__(name) *(name)

struct cw_cupti {
	CW_CUPTI_FUNCTIONS(CW_CUPTI_FIELD);
	/* From the driver, which has loaded us. */
	CUresult (*set_context)(CUcontext context);
	CUresult (*synchronize_context)(void);
};

extern struct cw_cupti cw_cupti;

/* NULL, or why it cannot be used. */
const char *cw_cupti_load(void);
/* The same for `causeway doctor`, which also wants to know where it was found. */
CW_EXPORT const char *cw_cuda_check(const char **path);
