/* A call of an OpenCL function, on its way from the program to the driver. */
#pragma once

#include <CL/cl_icd.h>

#include "opencl_functions.h"
#include "sources/device/device.h"
#include "sources/device/parameters.h"

/* Parameters that many functions have, found by their names. */
enum cw_cl_common {
	CW_CL_QUEUE,
	CW_CL_EVENT,
	CW_CL_NR_AWAITED,
	CW_CL_AWAITED,
	CW_CL_BLOCKING,
	CW_CL_STATUS,
	CW_CL_BYTES,
	CW_CL_REGION,
	CW_CL_IMAGE,
	CW_CL_MAP_FLAGS,
	CW_CL_MAPPED,
	CW_CL_MEMORY,
	CW_CL_CONTEXT,
	CW_CL_KERNEL,
	CW_CL_NR_COMMON
};

struct cw_cl_call;
struct cw_cl_command;

/* What we do about a function. A list ends with one that has neither a role nor a `run`. */
struct cw_cl_hook {
	enum cw_cl_function_id function;
	enum cw_gpu_role role;
	void (*run)(struct cw_cl_call *call); /* in place of cw_cl_forward(); may be NULL */
	/* If the function enqueues work: says what, once the driver has accepted the arguments. */
	void (*describe)(const struct cw_cl_call *call, struct cw_cl_command *command);
};

struct cw_cl_function {
	const char *name;
	const struct cw_parameter *parameters;
	uintptr_t (*forward)(const union cw_cl_arguments *arguments);
	bool returns_status;
	size_t offset; /* in a dispatch table */

	bool is_traced;
	struct cw_cl_hook hook;
	const struct cw_parameter *common[CW_CL_NR_COMMON];
};

struct cw_cl_call {
	const struct cw_cl_function *function;
	union cw_cl_arguments arguments; /* for the driver; tools see the program's own */
	uintptr_t returned;
	cl_int status;
	int program_errno;
	struct cw_device_call traced;
};

extern struct cw_cl_function cw_cl_functions[CW_CL_NR_FUNCTIONS];
extern const cl_icd_dispatch cw_cl_wrappers;
/* The next layer, or the drivers. Our own calls go here. */
extern cl_icd_dispatch cw_cl_next;

void cw_cl_add_hooks(const struct cw_cl_hook *hooks);
/* After the hooks have been added, and the tools loaded. */
void cw_cl_prepare_functions(void);
uintptr_t cw_cl_run(const struct cw_cl_function *function, const union cw_cl_arguments *arguments);

/* Calls the driver. Returns whether that succeeded. */
bool cw_cl_forward(struct cw_cl_call *call);
/* Sets what a function that returns a status gives the program. */
void cw_cl_answer(struct cw_cl_call *call, cl_int status);
/* 0 if the function has no such parameter. */
uint64_t cw_cl_number(const struct cw_cl_call *call, enum cw_cl_common which);
void *cw_cl_pointer(const struct cw_cl_call *call, enum cw_cl_common which);
void cw_cl_replace(struct cw_cl_call *call, enum cw_cl_common which, const void *pointer);
/* Of the calling thread's innermost call, or 0. */
uint64_t cw_cl_correlation(void);

/* Reads a property into a variable. Is true if that succeeded. */
#define CW_CL_GET(function, variable, ...)                                                    \
	(cw_cl_next.function(__VA_ARGS__, sizeof(__typeof__(variable)), &(variable), NULL) == \
	 CL_SUCCESS)
