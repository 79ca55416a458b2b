/* What has been gathered of each thread, and putting that into words. */
#pragma once

#include "recorder/stack_trap.h"

struct cw_live_thread {
	int32_t tid;
	uint32_t id; /* the runtime's, or 0 */
	uint64_t handle;
	char name[32];
	const char *state;    /* NULL if it has ended */
	const char *obstacle; /* why there are no frames, or "" */
	bool is_settled;
	struct cw_stack_trap trap; /* for one that is not sampled */
	cw_u64_vec frames;         /* as the catalog takes them, leaf first */
	CW_VEC(struct cw_open_span) regions;
};

struct cw_live_process {
	int32_t pid, own_pid;
	char *command;
	uint32_t image;                /* by id, since it may end before its turn */
	struct cw_task_image stand_in; /* for one that is not profiled */
	CW_VEC(struct cw_live_thread *) threads;
};

typedef CW_VEC(struct cw_live_process) cw_live_process_vec;

void cw_live_stacks_answer(struct cw_recorder *recorder, const cw_live_process_vec *processes,
                           cw_buf *out);
