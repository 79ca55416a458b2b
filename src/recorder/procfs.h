/* What the kernel says about another process. Each returns false if it says nothing. */
#pragma once

#include "base/compiler.h"

struct cw_process_status {
	bool has_ended; /* a zombie */
	uint64_t start_time, kernel_ns, minor_faults, major_faults, resident_bytes, nr_threads;
};

struct cw_thread_schedule {
	uint64_t cpu_ns, wait_ns, switches;
};

/* Where a thread sleeps. The number is -1 if that is outside any system call. */
struct cw_system_call {
	int64_t number;
	uint64_t arguments[6], sp, pc;
};

bool cw_procfs_status(int pid, struct cw_process_status *status);
bool cw_procfs_schedule(int pid, int tid, struct cw_thread_schedule *schedule);
/* Returns 0, -EAGAIN if the thread is running, or another -errno. */
int cw_procfs_system_call(int pid, int tid, struct cw_system_call *call);
/* 0 if unknown. */
uint64_t cw_procfs_cpu_ns(int pid);
/* The number after `label` in the text of a file such as status or io. */
bool cw_procfs_field(const char *text, const char *label, uint64_t *value);
/* False if /proc is missing or another pid namespace's, where our numbers mean other processes. */
bool cw_procfs_is_ours(void);
