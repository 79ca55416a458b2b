/* CUPTI and the driver, found at run time. */
#pragma once

#include <cupti.h>

#include "base/compiler.h"

#define CW_CUPTI_FUNCTIONS(X)                      \
	X(cuptiSubscribe);                         \
	X(cuptiEnableCallback);                    \
	X(cuptiGetCallbackName);                   \
	X(cuptiGetDeviceId);                       \
	X(cuptiGetStreamIdEx);                     \
	X(cuptiGetResultString);                   \
	X(cuptiActivityRegisterTimestampCallback); \
	X(cuptiActivityRegisterCallbacks);         \
	X(cuptiActivityEnable);                    \
	X(cuptiActivityFlushAll);                  \
	X(cuptiActivityGetNextRecord);             \
	X(cuptiActivityGetNumDroppedRecords)

/* Some of these are macros for a later version's name. */
#define CW_DRIVER_FUNCTIONS(X)       \
	X(cuInit);                   \
	X(cuDeviceGetCount);         \
	X(cuDeviceGetName);          \
	X(cuDeviceGetAttribute);     \
	X(cuDeviceTotalMem);         \
	X(cuDevicePrimaryCtxRetain); \
	X(cuCtxGetCurrent);          \
	X(cuCtxSetCurrent);          \
	X(cuCtxSynchronize);         \
	X(cuModuleLoadData);         \
	X(cuModuleGetFunction);      \
	X(cuLaunchKernel)

#define CW_CUDA_FIELD(name) __typeof__(name) *(name)

extern struct cw_cupti {
	void *library;
	CW_CUPTI_FUNCTIONS(CW_CUDA_FIELD);
} cw_cupti;

extern struct cw_driver {
	CW_DRIVER_FUNCTIONS(CW_CUDA_FIELD);
} cw_driver;

/* Both return NULL, or why it cannot be used. */
const char *cw_driver_load(void);
const char *cw_cupti_load(void);
