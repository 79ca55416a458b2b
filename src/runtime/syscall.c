/* The system calls that matter to us when a program makes them through syscall(). */
#include "runtime/syscall.h"

#include <errno.h>
#include <unistd.h>

#include "runtime/lifecycle.h"
#include "runtime/pacer.h"
#include "runtime/signals.h"
#include "unwind/probe.h"

/* entry_x86_64.S jumps to these, and to cw_syscall_result(). */
long cw_syscall_intercept(long number, long a, long b, long c, long d, long e);
long cw_syscall_futex(long number, long a, long b, long c, long d, long e, long f);

long cw_syscall_result(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

long cw_syscall_futex(long number, long a, long b, long c, long d, long e, long f)
{
	return cw_syscall_result(cw_pacer.futex(CW_CALLER, a, b, c, d, e, f));
}

static int change_mask(int how, const sigset_t *wanted, sigset_t *old)
{
	return (int)-cw_syscall(SYS_rt_sigprocmask, how, wanted, old, sizeof(cw_mask));
}

/* Unwinders make this call with wild pointers on purpose, as we do. */
static bool is_mask_or_null(long address)
{
	return !address || cw_probe_range((uint64_t)address, sizeof(cw_mask));
}

struct kernel_action {
	sighandler_t handler;
	unsigned long flags;
	void (*restorer)(void);
	cw_mask mask;
};

static long change_our_action(const struct kernel_action *wanted, struct kernel_action *old)
{
	struct sigaction action, previous;

	if (wanted)
		action = (struct sigaction){ .sa_handler = wanted->handler,
			                     .sa_flags = (int)wanted->flags,
			                     .sa_mask = { { wanted->mask } } };
	if (sigaction(CW_SIGNAL, wanted ? &action : NULL, &previous))
		return -1;
	if (old)
		*old = (struct kernel_action){ previous.sa_handler, (unsigned)previous.sa_flags,
			                       previous.sa_restorer,
			                       cw_mask_of_set(&previous.sa_mask) };
	return 0;
}

static long wait_for_signal(long set, siginfo_t *info, long timeout, long set_bytes)
{
	siginfo_t scratch, *got = info ? info : &scratch;
	long result;

	do
		result = cw_syscall(SYS_rt_sigtimedwait, set, got, timeout, set_bytes);
	while (!cw_signal_ends_wait(result, got));
	return cw_syscall_result(result);
}

long cw_syscall_intercept(long number, long a, long b, long c, long d, long e)
{
	if (number == SYS_rt_sigtimedwait)
		return wait_for_signal(a, (siginfo_t *)b, c, d);
	if (number == SYS_signalfd4)
		return cw_signal_note_descriptor(cw_syscall_result(cw_syscall(number, a, b, c, d)),
		                                 (const sigset_t *)b);
	if (number == SYS_sigaltstack)
		return sigaltstack((const stack_t *)a, (stack_t *)b);
	if (number == SYS_rt_sigaction) {
		if ((int)a != CW_SIGNAL || d != sizeof(cw_mask))
			return cw_syscall_result(cw_syscall(number, a, b, c, d));
		return change_our_action((const struct kernel_action *)b,
		                         (struct kernel_action *)c);
	}
	if (number == SYS_execve)
		return execve((const char *)a, (char *const *)b, (char *const *)c);
	if (number == SYS_rt_sigprocmask) {
		if (d != sizeof(cw_mask) || !is_mask_or_null(b) || !is_mask_or_null(c))
			return cw_syscall_result(cw_syscall(number, a, b, c, d));
		return cw_syscall_result(-cw_signal_change_mask((int)a, (const sigset_t *)b,
		                                                (sigset_t *)c, change_mask));
	}
	cw_fork_before();

	long result = cw_syscall(number, a, b, c, d, e);

	if (result)
		cw_fork_resume_parent();
	else
		cw_fork_adopt_child();
	return cw_syscall_result(result);
}
