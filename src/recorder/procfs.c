#include "recorder/procfs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "base/file.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	FIRST_NUMBER = 4,
	MINOR_FAULTS = 10,
	MAJOR_FAULTS = 12,
	KERNEL_TICKS = 15,
	THREADS = 20,
	START_TIME = 22,
	RESIDENT_PAGES = 24,
};

bool cw_procfs_is_ours(void)
{
	static enum { UNKNOWN, OURS, FOREIGN } whose;
	char self[16] = "";

	if (whose == UNKNOWN)
		whose = readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
		                        strtol(self, NULL, 10) == getpid()
		                ? OURS
		                : FOREIGN;
	return whose == OURS;
}

bool cw_procfs_status(int pid, struct cw_process_status *status)
{
	uint64_t fields[RESIDENT_PAGES + 1] = { 0 };
	char text[1024];

	if (!cw_procfs_is_ours())
		return false;
	cw_file_read_text(text, sizeof(text), "/proc/%d/stat", pid);

	/* The name before it may hold anything. */
	char *at = strrchr(text, ')');

	if (!at || strlen(at) < 4)
		return false;

	char state = at[2];

	at += 3;
	for (size_t i = FIRST_NUMBER; i < CW_COUNT(fields); i++)
		fields[i] = strtoull(at, &at, 10);
	*status = (struct cw_process_status){
		/* The first thread is a zombie too while others run on. */
		.has_ended = (state == 'Z' || state == 'X') && fields[THREADS] <= 1,
		.start_time = fields[START_TIME],
		.kernel_ns = fields[KERNEL_TICKS] * (CW_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)),
		.minor_faults = fields[MINOR_FAULTS],
		.major_faults = fields[MAJOR_FAULTS],
		.resident_bytes = fields[RESIDENT_PAGES] * CW_PAGE_BYTES,
		.nr_threads = fields[THREADS],
	};
	return true;
}

bool cw_procfs_schedule(int pid, int tid, struct cw_thread_schedule *schedule)
{
	char text[96], *at = text;

	if (!cw_procfs_is_ours() ||
	    cw_file_read_text(text, sizeof(text), "/proc/%d/task/%d/schedstat", pid, tid))
		return false;
	schedule->cpu_ns = strtoull(at, &at, 10);
	schedule->wait_ns = strtoull(at, &at, 10);
	schedule->switches = strtoull(at, &at, 10);
	return schedule->switches;
}

int cw_procfs_system_call(int pid, int tid, struct cw_system_call *call)
{
	char text[256], *at = text;
	int result = cw_file_read_text(text, sizeof(text), "/proc/%d/task/%d/syscall", pid, tid);

	*call = (struct cw_system_call){ strtoll(at, &at, 10) };
	for (size_t i = 0; call->number >= 0 && i < CW_COUNT(call->arguments); i++)
		call->arguments[i] = strtoull(at, &at, 16);
	call->sp = strtoull(at, &at, 16);
	call->pc = strtoull(at, &at, 16);
	return result ? result : call->sp ? 0 : -EAGAIN;
}

uint64_t cw_procfs_cpu_ns(int pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : cw_clock_ns(clock);
}

bool cw_procfs_field(const char *text, const char *label, uint64_t *value)
{
	const char *at = strstr(text, label);

	if (at)
		*value = strtoull(at + strlen(label), NULL, 10);
	return at;
}
