/* What each function of the runtime and driver APIs is for, as told by its name. */
#pragma once

#include "sources/cuda/libraries.h"
#include "sources/device/parameters.h"

/* What must be noted when it has succeeded. */
enum cw_cuda_effect {
	CW_CUDA_NO_EFFECT,
	CW_CUDA_LAUNCHES_KERNEL,
	CW_CUDA_BEGINS_CAPTURE,
	CW_CUDA_ENDS_CAPTURE,
	CW_CUDA_ALLOCATES,
	CW_CUDA_ALLOCATES_ON_HOST,
	CW_CUDA_FREES,
	CW_CUDA_FREES_AFTER_WAITING,
	CW_CUDA_WAITS_FOR_DEVICE,
	CW_CUDA_WAITS_FOR_STREAM,
	CW_CUDA_WAITS_FOR_EVENT,
	CW_CUDA_MAKES_STREAM_WAIT,
	CW_CUDA_RECORDS_EVENT,
	CW_CUDA_DESTROYS_EVENT,
	CW_CUDA_RESUMES,
	CW_CUDA_PAUSES,
};

struct cw_cuda_function {
	const char *name; /* as the program spells it */
	enum cw_gpu_role role;
	enum cw_cuda_effect effect;
	bool has_stream_for_each_thread; /* which the default stream then stands for */
	const struct cw_parameter *parameters;
	const struct cw_parameter *stream, *event, *bytes, *pitch,
		*height; /* NULL if it has none */
};

/* Enables the callbacks of those functions for which there is a use. */
CUptiResult cw_cuda_functions_enable(CUpti_SubscriberHandle subscriber);
/* NULL unless it was enabled. */
const struct cw_cuda_function *cw_cuda_function(CUpti_CallbackDomain domain, CUpti_CallbackId id);
