/*
 * What a GPU back end reports to. This library, which the plug-ins share, records it and shows it
 * to the tools. It runs only where the vendor's library does, so it may allocate and lock.
 * Everything is thread-safe. No struct's `size` need be filled in.
 */
#pragma once

#include <pthread.h>

#include "base/compiler.h"
#include "causeway/gpu.h"

#pragma GCC visibility push(default)

struct cw_device_backend {
	enum cw_gpu_backend id;
	/* Set if the vendor holds events back. Called ten times a second, on a thread of ours. */
	void (*flush)(void);
	/*
	 * Hands over all that is left: at exit, before the tools end, and before that if a script
	 * ends its recording. May be NULL.
	 */
	void (*finish)(void);
	/* After it, in the latter case, for one that otherwise does this later. May be NULL. */
	void (*report_unfinished)(void);
};

/* False if this process is not being recorded; then call nothing else. Loads the tools. */
bool cw_device_start(void);
/*
 * Once the vendor's library is running, so that our exit handler comes before its own. It may be
 * called again with more to do, and must be in a forked child.
 */
void cw_device_add_backend(const struct cw_device_backend *backend);
/* Brings the next flush forward. It does not wait. */
void cw_device_flush_soon(void);
/* Whether the calling thread is running a tool's code. Tools never hear of the calls made there. */
bool cw_device_is_in_tool(void);
/* A line for the report. */
CW_PRINTF(2, 3) void cw_device_problem(bool events_lost, const char *format, ...);
void cw_device_dropped(uint64_t count);
/* With every signal blocked, and with notice to the tools. Returns 0 or an errno. */
int cw_device_create_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *data);

/* Both copy what they are given, texts too, and give it its id. NULL if there is no memory. */
const struct cw_gpu_agent *cw_device_add_agent(const struct cw_gpu_agent *agent);
const struct cw_gpu_kernel *cw_device_add_kernel(const struct cw_gpu_kernel *kernel);
void cw_device_code_object(struct cw_gpu_code_object *object);

/* The vendor's id, which rises from call to call, kept apart from other back ends' ids. */
static inline uint64_t cw_device_correlation(enum cw_gpu_backend backend, uint64_t id)
{
	return id ? (uint64_t)(backend - CW_GPU_CUDA) << 48 | id : 0;
}

/* Whose a correlation is, counting from 0. */
static inline size_t cw_device_backend_index(uint64_t correlation)
{
	return (correlation >> 48) % CW_GPU_OPENCL;
}

/* Whether the recording or a tool has a use for this function's calls. Ask for each function. */
bool cw_device_wants_calls(const char *name, enum cw_gpu_role role);

#define CW_MAX_CALL_LISTENERS 32u

/* The back end keeps one, at one address, from a call's start to its end. */
struct cw_device_call {
	struct cw_gpu_call call;
	/* The rest is ours, and need not be initialised. */
	bool is_recorded;
	uint32_t listeners, operation;
	uint64_t start_ns, parent_correlation;
	uint64_t listener_data[CW_MAX_CALL_LISTENERS], external_ids[CW_MAX_CALL_LISTENERS];
};

/* On the calling thread. Calls nest. Report a call's allocations and waits between the two. */
void cw_device_call_enter(struct cw_device_call *call);
void cw_device_call_exit(struct cw_device_call *call);

/* From any thread, at any later time. It is recorded if recording was on at its call. */
void cw_device_operation(struct cw_gpu_operation *operation);
/* For freed memory only the address and the correlation are needed. */
void cw_device_allocation(struct cw_gpu_allocation *allocation);
void cw_device_wait(struct cw_gpu_wait *wait);

/* Remembers that `event` now stands for the work in a queue, up to that of the call. */
void cw_device_event_recorded(const void *event, const struct cw_gpu_agent *agent, uint32_t queue,
                              uint64_t correlation);
/* Fills in what is waited for, and reports the wait. Does nothing for an unknown event. */
void cw_device_wait_for_event(const void *event, struct cw_gpu_wait *wait);
void cw_device_event_destroyed(const void *event);

/*
 * A push and its pop must be on one thread, and nest with calls and regions. A start fills in
 * `range`, which is never 0, for its stop.
 */
void cw_device_marker(struct cw_gpu_marker *marker);
/* The program's own request, such as cudaProfilerStop(), which the report mentions by `name`. */
void cw_device_set_paused(bool paused, bool only_this_thread, const char *name);

#pragma GCC visibility pop
