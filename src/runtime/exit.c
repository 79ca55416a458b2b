/* How a process ended: as it says itself, or as its parent learns by waiting. */
#include "runtime/lifecycle.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/futex.h"
#include "runtime/pacer.h"
#include "runtime/real.h"
#include "runtime/stream.h"
#include "runtime/thread.h"

/* A recorder that is stopped must not stop the program for good. */
#define FINISH_TIMEOUT_S 120

/* On the bare word of a robust mutex: glibc would abort over one that was written over. */
static void wait_for_holder(_Atomic uint32_t *life)
{
	uint64_t until_ns = cw_monotonic_ns() + FINISH_TIMEOUT_S * CW_NS_PER_S;

	while (cw_monotonic_ns() < until_ns) {
		uint32_t word = atomic_fetch_or(life, FUTEX_WAITERS) | FUTEX_WAITERS;
		uint32_t holder = word & FUTEX_TID_MASK;

		if (!holder || cw_syscall(SYS_kill, holder, 0) == -ESRCH)
			return;
		cw_futex_wait(life, word, CW_NS_PER_S);
	}
}

/* The GPUs' back ends share one, and OpenMP's devices another. */
static void (*_Atomic hand_overs[4])(void);

void cw_exit_add_hand_over(void (*hand_over)(void))
{
	for (size_t i = 0; i < CW_COUNT(hand_overs); i++) {
		void (*found)(void) = NULL;

		if (atomic_compare_exchange_strong(&hand_overs[i], &found, hand_over) ||
		    found == hand_over)
			return;
	}
}

/* Under `causeway run` the recorder stays, and hears the rest at exit. */
void cw_exit_hand_over(void)
{
	bool ends_recording = cw_settings()->script_pid == cw_syscall(SYS_getpid);

	for (size_t i = 0; ends_recording && i < CW_COUNT(hand_overs) && hand_overs[i]; i++)
		hand_overs[i]();
}

void cw_exit_finish_recording(void)
{
	struct cw_control *control = cw_runtime.control;

	if (cw_settings()->script_pid != cw_syscall(SYS_getpid) ||
	    atomic_exchange(&control->script_is_done, 1))
		return;
	cw_thread_settle();
	cw_futex_wake_all(&control->script_is_done);
	wait_for_holder((_Atomic uint32_t *)&control->launcher_life.__data.__lock);
}

static void note_exit(int status, void *unused)
{
	CW_KEEP_ERRNO;

	if (!cw_runtime_ready() || cw_runtime_is_borrowed() ||
	    atomic_exchange(&cw_runtime.process->exit_noted, true))
		return;

	struct rusage usage = { 0 };

	cw_thread_settle();
	cw_syscall(SYS_getrusage, RUSAGE_SELF, &usage);

	struct cw_record_exit record = {
		.status = status & 0xff,
		.usage = { .cpu_ns = cw_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		           .kernel_ns = cw_timeval_ns(usage.ru_stime),
		           .peak_bytes = (uint64_t)usage.ru_maxrss << 10,
		           .minor_faults = (uint64_t)usage.ru_minflt,
		           .major_faults = (uint64_t)usage.ru_majflt,
		           .switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw) },
	};

	cw_post(CW_DRAFT(CW_RECORD_EXIT, record));
	cw_exit_finish_recording();
}

/* Registered before any other exit handler, so it runs after them all. */
void cw_exit_setup(void)
{
	cw_libc.on_exit(note_exit, NULL);
}

CW_EXPORT void _exit(int status)
{
	note_exit(status, NULL);
	cw_real._exit(status);
	__builtin_unreachable();
}

CW_EXPORT void _Exit(int status)
{
	_exit(status);
}

static void note_reaped(pid_t pid, int status)
{
	struct cw_record_reaped record = { .pid = pid, .status = status };

	if (cw_runtime_ready())
		cw_post(CW_DRAFT(CW_RECORD_REAPED, record));
}

CW_EXPORT pid_t wait4(pid_t wanted, int *status, int options, struct rusage *usage)
{
	int scratch, *got = status ? status : &scratch;

	cw_runtime_ready();

	pid_t pid = CW_PACED_WAIT(CW_CALLER, cw_real.wait4(wanted, got, options, usage));

	if (pid > 0 && (WIFEXITED(*got) || WIFSIGNALED(*got)))
		note_reaped(pid, WIFEXITED(*got) ? WEXITSTATUS(*got) : 128 + WTERMSIG(*got));
	return pid;
}

CW_EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
	return wait4(-1, status, options, usage);
}

CW_EXPORT pid_t waitpid(pid_t wanted, int *status, int options)
{
	return wait4(wanted, status, options, NULL);
}

CW_EXPORT pid_t wait(int *status)
{
	return wait4(-1, status, 0, NULL);
}

CW_EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	cw_runtime_ready();

	int result = CW_PACED_WAIT(CW_CALLER, cw_real.waitid(type, id, info, options));

	if (result || !info || !info->si_pid)
		return result;
	if (info->si_code == CLD_EXITED)
		note_reaped(info->si_pid, info->si_status);
	else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
		note_reaped(info->si_pid, 128 + info->si_status);
	return result;
}
