/*
 * What each function of HIP and HSA means to us. All is found by name as the program runs, since
 * the numbers of functions and the layouts of their arguments change from release to release.
 */
#pragma once

#include "sources/rocm/sdk.h"

enum cw_rocm_effect {
	CW_ROCM_NO_EFFECT,
	CW_ROCM_ENQUEUES,
	CW_ROCM_LAUNCHES_GRAPH,
	CW_ROCM_WAITS_FOR_ALL,
	CW_ROCM_WAITS_FOR_DEVICE,
	CW_ROCM_WAITS_FOR_STREAM,
	CW_ROCM_WAITS_FOR_EVENT,
	CW_ROCM_MAKES_STREAM_WAIT,
	CW_ROCM_RECORDS_EVENT,
	CW_ROCM_DESTROYS_EVENT,
	CW_ROCM_ALLOCATES,
	CW_ROCM_ALLOCATES_ON_HOST,
	CW_ROCM_FREES,
	CW_ROCM_WAITS_AND_FREES,
	CW_ROCM_CREATES_STREAM,
	CW_ROCM_DESTROYS_STREAM,
	CW_ROCM_SETS_DEVICE,
	CW_ROCM_SETS_CONTEXT,
};

enum cw_rocm_parameter {
	CW_ROCM_STREAM,
	CW_ROCM_CONFIG,
	CW_ROCM_EVENT,
	CW_ROCM_POINTER,
	CW_ROCM_COUNT,
	CW_ROCM_ROWS,
	CW_ROCM_PITCH,
	/* These have 32 bits. */
	CW_ROCM_DIRECTION,
	CW_ROCM_DEVICE,
	CW_ROCM_FLAGS,
	CW_ROCM_NR_PARAMETERS
};

struct cw_rocm_function {
	const char *name;
	enum cw_gpu_role role;
	enum cw_rocm_effect effect;
	enum cw_gpu_direction direction; /* if the name tells it */
	uint8_t element_bytes;           /* of what CW_ROCM_COUNT counts; 0 if that is no memory */
	bool is_hip, returns_status, is_async;
	bool is_per_thread; /* stream 0 means the thread's own */
	/* Learnt at the first call. In the payload; 0 for a parameter that it lacks. */
	_Atomic bool has_offsets;
	_Atomic uint16_t offsets[CW_ROCM_NR_PARAMETERS];
};

/* Subscribes to those of one API whose calls are wanted, or change what we keep track of. */
rp_status_t cw_rocm_functions_subscribe(enum rp_kind kind, cw_sdk_handler *handler);
/* The one that is being called. */
const struct cw_rocm_function *cw_rocm_function(const cw_sdk_record *record);
/* 0 if the function has no such parameter. */
uint64_t cw_rocm_argument(const struct cw_rocm_function *function, const cw_sdk_record *record,
                          enum cw_rocm_parameter parameter);
/* At the call's exit: what it returns. A status is in the low 32 bits. */
uint64_t cw_rocm_returned(const struct cw_rocm_function *function, const cw_sdk_record *record);
