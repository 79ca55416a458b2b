/* How the tools' host, a library that is loaded only for --tool, hears what back ends report. */
#pragma once

#include "sources/device/device.h"

#define CW_TOOL_HOST_FILE "libcauseway-tools.so"

/* Every `size` has been filled in. Pauses of the recording do not apply here. */
struct cw_device_observer {
	/* First of all. A tool may start threads here, or a back end. */
	void (*initialize)(void);
	bool (*wants_calls)(const char *name, enum cw_gpu_role role);
	void (*call_enter)(struct cw_device_call *call);
	void (*call_exit)(struct cw_device_call *call);
	void (*agent)(const struct cw_gpu_agent *agent);
	void (*code_object)(const struct cw_gpu_code_object *object);
	void (*kernel)(const struct cw_gpu_kernel *kernel);
	void (*operation)(const struct cw_gpu_operation *operation);
	void (*allocation)(const struct cw_gpu_allocation *allocation);
	void (*wait)(const struct cw_gpu_wait *wait);
	void (*marker)(const struct cw_gpu_marker *marker);
	void (*thread)(bool has_started);
	/* At exit or quick_exit, after the back ends have finished. Reports may still follow. */
	void (*finish)(void);
};

/* The host's one export. `paths` has a line for each tool. NULL if no tool wants to run. */
CW_EXPORT const struct cw_device_observer *cw_tool_host_start(const char *paths);

/* For the host: makes the back ends hand over the work that has ended. Not from their callbacks. */
CW_EXPORT void cw_device_flush(void);

/* For the host: brackets its own work and the tools'. These nest. */
CW_EXPORT void cw_device_enter_tool(void);
CW_EXPORT void cw_device_leave_tool(void);
/* Ids count from 1, without gaps. NULL after the last. */
CW_EXPORT const struct cw_gpu_agent *cw_device_agent(uint32_t id);

/* A forked child is a new process to the recorder, which has not heard of its agents. */
void cw_device_restate_agents(void);

/* NULL without tools, and in a forked child, which has none of their threads. */
CW_EXPORT extern const struct cw_device_observer *cw_device_observer;

#define cw_device_tell(hook, ...)                              \
	do {                                                   \
		if (cw_unlikely(cw_device_observer))           \
			cw_device_observer->hook(__VA_ARGS__); \
	} while (0)
