/* The events of --events, by perf's names for them. */
#pragma once

#include "base/compiler.h"

#define CW_MAX_EVENTS 8u
/* Each has a fact with its name. A sample on one is a note that says how many it stands for. */
#define CW_EVENT_FACT "event"
#define CW_EVENT_SAMPLE_KEY "events"

/* How a thread reads one. The first needs a perf event; the kernel gives the others to anyone. */
enum cw_event_reading {
	CW_READ_PERF,
	CW_READ_FAULTS,
	CW_READ_MINOR_FAULTS,
	CW_READ_MAJOR_FAULTS,
	CW_READ_SWITCHES,
	CW_READ_CPU_TIME,
};

struct cw_event {
	uint64_t config; /* with `type`: as perf_event_open() takes them */
	uint64_t period; /* a sample for this many; 0 to total it for each region */
	uint32_t type, reading;
	bool is_in_kernel; /* it happens nowhere else, so counting it takes privilege */
	char name[48];
};
