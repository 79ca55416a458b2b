/* The program may block our signal, and is told that it has, but the kernel is not. */
#include "runtime/signals.h"

#include <errno.h>

#include "runtime/newer_libc.h"
#include "runtime/pacer.h"
#include "runtime/real.h"

/* The whole mask at the time that the program blocked our signal; 0 if it has not. */
static CW_THREAD_LOCAL cw_mask blocked_with;
/* A vfork child that has set its real mask, whatever its parent's is. */
static CW_THREAD_LOCAL long independent_child;

/*
 * Returning from a handler and siglongjmp() restore a mask without us. If what was blocked
 * along with our signal no longer is, that has happened.
 */
bool cw_signal_is_blocked_given(cw_mask real)
{
	const cw_mask unblockable = cw_mask_of(SIGKILL) | cw_mask_of(SIGSTOP) |
	                            cw_mask_of(__SIGRTMIN) | cw_mask_of(__SIGRTMIN + 1);

	return blocked_with && !(blocked_with & ~(real | unblockable | cw_mask_of(CW_SIGNAL)));
}

bool cw_signal_is_blocked(void)
{
	return blocked_with && cw_signal_is_blocked_given(cw_mask_change(SIG_BLOCK, 0)) &&
	       independent_child != cw_syscall(SYS_getpid);
}

cw_mask cw_signals_thread_start(cw_mask mask)
{
	if (!cw_signal_client)
		return mask;
	if (mask & cw_mask_of(CW_SIGNAL))
		blocked_with = mask;
	cw_signal_stack_install(cw_self);
	return mask & ~cw_mask_of(CW_SIGNAL);
}

cw_mask cw_signals_inherited_mask(const pthread_attr_t *attributes)
{
	sigset_t own;

	if (attributes && pthread_attr_getsigmask_np &&
	    !pthread_attr_getsigmask_np(attributes, &own))
		return 0;
	return cw_signal_is_blocked() ? cw_mask_of(CW_SIGNAL) : 0;
}

/* Reads and writes only the sets' first words, so that they may be the kernel's short ones. */
int cw_signal_change_mask(int how, const sigset_t *wanted, sigset_t *old,
                          int (*change)(int, const sigset_t *, sigset_t *))
{
	const cw_mask ours = cw_mask_of(CW_SIGNAL);
	cw_mask asked = wanted ? cw_mask_of_set(wanted) : 0;

	if (!cw_signal_client || !cw_self || (!(asked & ours) && !blocked_with))
		return change(how, wanted, old);
	if (cw_runtime_is_borrowed()) {
		if (wanted && (how == SIG_SETMASK || asked & ours))
			independent_child = cw_syscall(SYS_getpid);
		return change(how, wanted, old);
	}

	cw_mask passed = how == SIG_UNBLOCK ? asked : asked & ~ours,
		was_blocked_with = blocked_with;
	sigset_t real = { { passed } }, previous = { { 0 } };

	/* First, since a pending signal arrives as soon as the real mask lets it. */
	if (wanted && (how == SIG_SETMASK || asked & ours))
		blocked_with = how != SIG_UNBLOCK && asked & ours ? ours : 0;

	int result = change(how, wanted ? &real : NULL, &previous);
	cw_mask before = cw_mask_of_set(&previous);

	blocked_with = was_blocked_with;
	if (result)
		return result;
	before |= cw_signal_is_blocked_given(before) ? ours : 0;

	cw_mask after = !wanted || how == SIG_BLOCK ? before | asked
	                : how == SIG_UNBLOCK        ? before & ~asked
	                                            : asked;

	blocked_with = after & ours ? after : 0;
	if (old)
		memcpy(old, &before, sizeof(before));
	return 0;
}

CW_EXPORT int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *old)
{
	cw_runtime_ready();
	return cw_signal_change_mask(how, wanted, old, cw_real.pthread_sigmask);
}

CW_EXPORT int sigprocmask(int how, const sigset_t *wanted, sigset_t *old)
{
	int result = pthread_sigmask(how, wanted, old);

	if (result)
		errno = result;
	return result ? -1 : 0;
}

/* A context's mask is set with no call that we see, so our signal is taken out of it. */
static void enter_context(const ucontext_t *context)
{
	if (!cw_real.setcontext)
		cw_runtime_ready();
	if (cw_signal_client && context && sigismember(&context->uc_sigmask, CW_SIGNAL)) {
		blocked_with = cw_mask_of_set(&context->uc_sigmask);
		sigdelset((sigset_t *)&context->uc_sigmask, CW_SIGNAL);
	}
}

CW_EXPORT int setcontext(const ucontext_t *context)
{
	enter_context(context);
	return cw_real.setcontext(context);
}

CW_EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *context)
{
	enter_context(context);
	return cw_real.swapcontext(saved, context);
}

/* Where our signal really is blocked, one of ours may be pending: the program must not get it. */
bool cw_signal_ends_wait(long number, siginfo_t *info)
{
	if (number != CW_SIGNAL || !cw_signal_client)
		return true;
	if (cw_signal_take(info))
		return false;
	/* It was really blocked only to keep this one pending. */
	if (cw_signal_is_blocked())
		cw_mask_change(SIG_UNBLOCK, cw_mask_of(CW_SIGNAL));
	return true;
}

CW_EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
	siginfo_t scratch, *got = info ? info : &scratch;
	int number;

	cw_runtime_ready();
	do
		number = CW_PACED_WAIT(CW_CALLER, cw_real.sigtimedwait(set, got, timeout));
	while (!cw_signal_ends_wait(number, got));
	return number;
}

CW_EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
	return sigtimedwait(set, info, NULL);
}

CW_EXPORT int sigwait(const sigset_t *set, int *number)
{
	int got = (int)TEMP_FAILURE_RETRY(sigtimedwait(set, NULL, NULL));

	if (got < 0)
		return errno;
	*number = got;
	return 0;
}
