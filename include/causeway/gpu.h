/*
 * Causeway's model of a GPU, whoever made it. Every back end reports in these terms, and tools
 * receive them. For C99 and C++11 or later. SPDX-License-Identifier: MIT
 *
 * Structs and enums only ever grow at their ends. A struct begins with its size, which tells a
 * reader whether a later field is there. A number that a back end does not know is 0, and such a
 * text is "". Times are nanoseconds of CLOCK_MONOTONIC.
 */
#ifndef CAUSEWAY_GPU_H
#define CAUSEWAY_GPU_H

#include <stddef.h>
#include <stdint.h>

enum cw_gpu_backend { CW_GPU_CUDA = 1, CW_GPU_ROCM, CW_GPU_OPENCL };

enum cw_gpu_agent_type { CW_GPU_AGENT_GPU = 1, CW_GPU_AGENT_CPU, CW_GPU_AGENT_OTHER };

/* A device. It and its texts last as long as the process. */
struct cw_gpu_agent {
	size_t size;
	uint32_t id; /* counts from 1 over all back ends */
	enum cw_gpu_backend backend;
	enum cw_gpu_agent_type type;
	uint32_t index; /* the number by which the program knows it */
	const char *name, *vendor;
	const char *architecture; /* such as "sm_90" or "gfx942" */
	const char *pci_address;  /* such as "0000:1b:00.0" */
	uint32_t compute_units, wave_size, clock_mhz;
	uint32_t shared_bytes; /* for a block */
	uint64_t memory_bytes;
};

/* A module or program that was loaded, or is about to be unloaded. */
struct cw_gpu_code_object {
	size_t size;
	uint64_t id;
	const struct cw_gpu_agent *agent; /* may be NULL */
	const char *uri;
	uint64_t bytes;
	int is_loaded;
};

/* A kernel's symbol. It and its name last as long as the process. */
struct cw_gpu_kernel {
	size_t size;
	uint64_t id; /* counts from 1 over all back ends */
	uint64_t code_object;
	const char *name;                                /* mangled, without AMD's ".kd" */
	uint32_t registers, shared_bytes, scratch_bytes; /* the first and last for a thread */
};

/* What an API call is for. */
enum cw_gpu_role {
	CW_GPU_ROLE_OTHER,
	CW_GPU_ROLE_LAUNCH, /* of a kernel or a graph */
	CW_GPU_ROLE_COPY,
	CW_GPU_ROLE_MEMSET,
	CW_GPU_ROLE_SYNC,  /* makes the host or a queue wait */
	CW_GPU_ROLE_EVENT, /* marks a place in a queue */
	CW_GPU_ROLE_ALLOCATE,
	CW_GPU_ROLE_FREE,
	CW_GPU_ROLE_LOAD /* builds or loads code, or makes a context or a graph */
};

/* One argument of an API call, valid while it is being visited. */
struct cw_gpu_argument {
	size_t size;
	const char *name, *type;
	const char *text; /* the value, printed */
	const void *address;
};

/* Returns 0 to go on. */
typedef int cw_gpu_argument_visitor(const struct cw_gpu_argument *argument, void *data);

/* A call of the vendor's API. */
struct cw_gpu_call {
	size_t size;
	enum cw_gpu_backend backend;
	enum cw_gpu_role role;
	const char *name;     /* lasts as long as the process */
	uint64_t correlation; /* unique in the process; the operations that it starts have it too */
	uint64_t bytes;       /* that an allocation asks for */
	int64_t result;       /* at its end: the vendor's status, for which 0 is success */
	/* These two serve only during the call. `arguments` has the vendor's own layout. */
	const void *arguments;
	void (*visit_arguments)(const struct cw_gpu_call *call, cw_gpu_argument_visitor *visit,
	                        void *data);
	uint64_t returned; /* at its end: the handle or pointer, if it returns no status */
};

enum cw_gpu_operation_type { CW_GPU_DISPATCH = 1, CW_GPU_COPY, CW_GPU_MEMSET };

enum cw_gpu_direction {
	CW_GPU_UNKNOWN_DIRECTION,
	CW_GPU_HOST_TO_HOST,
	CW_GPU_HOST_TO_DEVICE,
	CW_GPU_DEVICE_TO_HOST,
	CW_GPU_DEVICE_TO_DEVICE,
	CW_GPU_PEER_TO_PEER
};

enum cw_gpu_operation_flag {
	/* A node of a graph, whose queue is not the one that it was launched on. */
	CW_GPU_IN_GRAPH = 1,
	/* The host's side of the copy is not pinned. */
	CW_GPU_PAGEABLE = 2
};

/* Work that a device has done. */
struct cw_gpu_operation {
	size_t size;
	enum cw_gpu_operation_type type;
	uint32_t flags;
	uint64_t correlation;
	uint64_t start_ns, end_ns;
	const struct cw_gpu_agent *agent;
	uint32_t queue; /* a stream or a command queue */

	/* Of a copy or a memset */
	enum cw_gpu_direction direction;
	uint64_t bytes;

	/*
	 * Of a dispatch. The grid counts blocks, and a block counts threads. If the program let
	 * OpenCL choose the block, that is 0 and the grid counts threads.
	 */
	const struct cw_gpu_kernel *kernel;
	uint32_t grid[3], block[3];
	uint32_t registers, shared_bytes, scratch_bytes;
};

/* Memory that a call has allocated or freed. */
struct cw_gpu_allocation {
	size_t size;
	uint64_t correlation;
	const struct cw_gpu_agent *agent; /* NULL for pinned memory of the host */
	uint64_t address, bytes;
	int is_freed;
};

/* A call made the host, or a queue, wait for work that was enqueued earlier. */
struct cw_gpu_wait {
	size_t size;
	uint64_t correlation;
	const struct cw_gpu_agent *waiting_agent; /* NULL if the calling thread waits */
	uint32_t waiting_queue;
	uint32_t queue;                   /* waited for: a queue of `agent`, or CW_GPU_ALL_QUEUES */
	const struct cw_gpu_agent *agent; /* NULL for all of them */
	uint64_t up_to;                   /* the last call whose work is waited for */
};

#define CW_GPU_ALL_QUEUES UINT32_MAX

enum cw_gpu_marker_type {
	CW_GPU_MARK = 1,
	CW_GPU_RANGE_PUSH, /* these nest on their thread */
	CW_GPU_RANGE_POP,
	CW_GPU_RANGE_START, /* these may overlap, and end on another thread */
	CW_GPU_RANGE_STOP
};

/* From NVTX or ROCTx. */
struct cw_gpu_marker {
	size_t size;
	enum cw_gpu_marker_type type;
	const char *text; /* "" at a range's end */
	uint64_t range;   /* pairs a start with its stop */
};

#endif
