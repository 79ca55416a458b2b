/*
 * What we use of OMPT, the tool interface of OpenMP 5.2. It is declared here so that the build
 * needs no OpenMP package. The tests' double is compiled with the standard's own header.
 */
#pragma once

#include "base/compiler.h"

typedef union {
	uint64_t value;
	void *pointer;
} cw_ompt_data;

typedef void *cw_ompt_lookup(const char *name);
/* Returns one of enum cw_ompt_answer. */
typedef int cw_ompt_set_callback(int which, void *callback);

struct cw_ompt_tool {
	int (*initialize)(cw_ompt_lookup *lookup, int host_device, cw_ompt_data *data);
	void (*finalize)(cw_ompt_data *data);
	cw_ompt_data data;
};

typedef struct cw_ompt_tool *cw_ompt_start(unsigned version, const char *runtime);

enum cw_ompt_answer { CW_OMPT_ERROR, CW_OMPT_NEVER, CW_OMPT_IMPOSSIBLE, CW_OMPT_SOMETIMES };

enum cw_ompt_callback {
	CW_OMPT_THREAD_BEGIN = 1,
	CW_OMPT_PARALLEL_BEGIN = 3,
	CW_OMPT_PARALLEL_END = 4,
	CW_OMPT_TASK_CREATE = 5,
	CW_OMPT_TASK_SCHEDULE = 6,
	CW_OMPT_IMPLICIT_TASK = 7,
	CW_OMPT_TARGET_DATA_OP = 9,
	CW_OMPT_TARGET_SUBMIT = 10,
	CW_OMPT_DEVICE_INITIALIZE = 12,
	CW_OMPT_DEVICE_FINALIZE = 13,
	CW_OMPT_SYNC_REGION_WAIT = 16,
	CW_OMPT_MUTEX_RELEASED = 17,
	CW_OMPT_DEPENDENCES = 18,
	CW_OMPT_TASK_DEPENDENCE = 19,
	CW_OMPT_WORK = 20,
	CW_OMPT_MUTEX_ACQUIRE = 26,
	CW_OMPT_MUTEX_ACQUIRED = 27,
	CW_OMPT_NEST_LOCK = 28,
	CW_OMPT_TARGET_EMI = 33,
	CW_OMPT_TARGET_DATA_OP_EMI = 34,
	CW_OMPT_TARGET_SUBMIT_EMI = 35,
};

/* Bits: both are set for what takes no time. */
enum cw_ompt_endpoint { CW_OMPT_BEGIN = 1, CW_OMPT_END };

#define CW_OMPT_LEAGUE 0x40000000u

enum cw_ompt_task_flag {
	CW_OMPT_TASK_TARGET = 8,
	CW_OMPT_TASK_TASKWAIT = 0x10,
	CW_OMPT_TASK_UNTIED = 0x10000000,
};

enum cw_ompt_task_status {
	CW_OMPT_COMPLETE = 1,
	CW_OMPT_YIELD,
	CW_OMPT_CANCEL,
	CW_OMPT_DETACH,
	CW_OMPT_SWITCH = 7,
	CW_OMPT_TASKWAIT_COMPLETE,
};

enum cw_ompt_sync {
	CW_OMPT_BARRIER = 1,
	CW_OMPT_BARRIER_IMPLICIT,
	CW_OMPT_BARRIER_EXPLICIT,
	CW_OMPT_BARRIER_IMPLEMENTATION,
	CW_OMPT_TASKWAIT,
	CW_OMPT_TASKGROUP,
	CW_OMPT_BARRIER_PARALLEL = 9,
	CW_OMPT_BARRIER_TEAMS,
};

/* The others are loops. */
enum cw_ompt_work {
	CW_OMPT_SECTIONS = 2,
	CW_OMPT_SINGLE_EXECUTOR,
	CW_OMPT_SINGLE_OTHER,
	CW_OMPT_WORKSHARE,
	CW_OMPT_DISTRIBUTE,
	CW_OMPT_TASKLOOP,
	CW_OMPT_SCOPE,
};

/* The others are locks. */
enum cw_ompt_mutex {
	CW_OMPT_TEST_LOCK = 2,
	CW_OMPT_TEST_NEST_LOCK = 4,
	CW_OMPT_CRITICAL,
	CW_OMPT_ATOMIC,
	CW_OMPT_ORDERED,
};

struct cw_ompt_dependence {
	cw_ompt_data variable;
	int type;
};

enum cw_ompt_target {
	CW_OMPT_ENTER_DATA = 2,
	CW_OMPT_EXIT_DATA,
	CW_OMPT_UPDATE,
	CW_OMPT_NOWAIT = 8, /* added to the others */
};

enum cw_ompt_data_operation {
	CW_OMPT_ALLOCATE = 1,
	CW_OMPT_TO_DEVICE,
	CW_OMPT_FROM_DEVICE,
	CW_OMPT_DELETE,
	CW_OMPT_ASYNC = 16, /* added to the others */
};

struct cw_ompt_transfer {
	uint64_t operation;
	int type;
	const void *source;
	int source_device;
	const void *destination;
	int destination_device;
	size_t bytes;
	uint64_t end_time;
};

struct cw_ompt_kernel {
	uint64_t operation;
	unsigned requested_teams, granted_teams;
	uint64_t end_time;
};

/* The start of a record in a device's trace. */
struct cw_ompt_record {
	int callback;
	uint64_t time, thread, target;
	union {
		struct cw_ompt_transfer transfer;
		struct cw_ompt_kernel kernel;
	};
};

/* Each registers its callbacks. */
void cw_ompt_follow_teams(cw_ompt_set_callback *set);
void cw_ompt_follow_tasks(cw_ompt_set_callback *set);
void cw_ompt_follow_offload(cw_ompt_set_callback *set);
