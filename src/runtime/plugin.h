/* What the runtime offers to sources that are separate libraries, built along with it. */
#pragma once

#include "format/records.h"

struct cw_plugin_api {
	/* False if this process is not being recorded. */
	bool (*is_recording)(void);
	/* 0 if there is no room for a new name. */
	uint32_t (*name)(enum cw_category category, const char *text);
	/* The head need not be filled in. The recorder applies pauses, by the operation's start. */
	void (*device_op)(struct cw_record_device_op *op);
	/* Whether a vendor's library has events that would be lost if the process ended now. */
	void (*holds_events)(bool holds);
	void (*dropped)(uint64_t count);
	void (*problem)(bool events_lost, const char *text);
};

/* Weak, so that a plug-in also loads in a process that lacks the runtime. */
extern const struct cw_plugin_api cw_plugin_api CW_EXPORT __attribute__((weak));
