/* Our handler, and the program's own action for the same signal. */
#include "runtime/signals.h"

#include <errno.h>

#include "runtime/real.h"
#include "runtime/syscall.h"

const struct cw_signal_client *cw_signal_client;

/* Two copies, so that a handler never reads one that is half written. */
static struct sigaction program_actions[2];
static _Atomic unsigned nr_action_changes;

/* The program's signal that this thread has made pending again, until one is next taken. */
static CW_THREAD_LOCAL struct {
	long tid; /* 0 if there is none; a child of fork() has this copy but not the signal */
	char info[offsetof(siginfo_t, si_value) + sizeof(union sigval)];
} resent;
/* A descriptor takes the signal unseen, so we cannot tell whether it is still owed. */
static _Atomic bool has_descriptor;

static const struct sigaction *program_action(void)
{
	return &program_actions[nr_action_changes % 2];
}

static int set_real_disposition(sighandler_t disposition)
{
	return cw_libc.sigaction(CW_SIGNAL, &(struct sigaction){ .sa_handler = disposition }, NULL);
}

/* Makes the signal pending again, for the thread or the process as it was sent. */
static void send_again(siginfo_t *info)
{
	long pid = cw_syscall(SYS_getpid);

	if (info->si_code == SI_TKILL || info->si_code > 0) {
		resent.tid = cw_syscall(SYS_gettid);
		memcpy(resent.info, info, sizeof(resent.info));
		cw_syscall(SYS_rt_tgsigqueueinfo, pid, resent.tid, CW_SIGNAL, info);
	} else if (cw_syscall(SYS_rt_sigqueueinfo, pid, CW_SIGNAL, info)) {
		cw_syscall(SYS_kill, pid, CW_SIGNAL);
	}
}

/* The kernel drops a signal that is sent while one like it is pending, so ours stands in for it. */
bool cw_signal_take(siginfo_t *info)
{
	bool is_ours = cw_signal_client->is_ours(info);

	if (cw_likely(!resent.tid) || resent.tid != cw_syscall(SYS_gettid))
		return is_ours;
	resent.tid = 0;
	if (has_descriptor)
		return is_ours;
	if (is_ours) {
		memset(info, 0, sizeof(*info));
		memcpy(info, resent.info, sizeof(resent.info));
	}
	return false;
}

long cw_signal_note_descriptor(long result, const sigset_t *set)
{
	if (result >= 0 && cw_mask_of_set(set) & cw_mask_of(CW_SIGNAL))
		has_descriptor = true;
	return result;
}

CW_EXPORT int signalfd(int descriptor, const sigset_t *set, int flags)
{
	cw_runtime_ready();
	return (int)cw_signal_note_descriptor(cw_real.signalfd(descriptor, set, flags), set);
}

static void set_program_action(const struct sigaction *action)
{
	program_actions[(nr_action_changes + 1) % 2] = *action;
	nr_action_changes++;
}

/* Does what the kernel would have done with the program's own signal. */
static CW_COLD void pass_on(siginfo_t *info, ucontext_t *context)
{
	struct sigaction action = *program_action();
	bool is_trap = info->si_code > 0;
	cw_mask mask = cw_mask_of_set(&context->uc_sigmask);

	/* If it really is blocked there, a call such as sigsuspend() has let it in. */
	if (!is_trap && !(mask & cw_mask_of(CW_SIGNAL)) && cw_signal_is_blocked_given(mask)) {
		sigaddset(&context->uc_sigmask, CW_SIGNAL);
		send_again(info);
	} else if (cw_signal_has_handler(&action)) {
		if (action.sa_flags & SA_RESETHAND)
			set_program_action(&(struct sigaction){ .sa_handler = SIG_DFL });
		cw_mask_change(SIG_SETMASK,
		               (mask | cw_mask_of_set(&action.sa_mask)) & ~cw_mask_of(CW_SIGNAL));
		action.sa_sigaction(CW_SIGNAL, info, context);
	} else if (is_trap || action.sa_handler == SIG_DFL) {
		set_real_disposition(SIG_DFL);
		send_again(info);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct cw_thread *thread = cw_self;

	if (cw_unlikely(!cw_signal_take(info)))
		pass_on(info, context);
	else if (!thread || !thread->tid)
		return;
	else if ((uintptr_t)thread - cw_cpu_stack_pointer() < CW_SIGNAL_STACK_BYTES)
		cw_signal_client->handle(info, context);
	/* A thread made by a bare clone() shares another's thread-local storage. */
	else if (thread->tid == cw_syscall(SYS_gettid))
		cw_call_on_stack(info, context, cw_signal_client->handle, thread);
}

static int install_handler(struct sigaction *old)
{
	const struct sigaction *theirs = program_action();
	struct sigaction ours = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	/* Our own signals interrupt no system call, so this is the program's to choose. */
	ours.sa_flags |= cw_signal_has_handler(theirs) ? theirs->sa_flags & SA_RESTART : SA_RESTART;
	/* Not sigfillset(), which leaves out the signal that cancels a thread. */
	memset(&ours.sa_mask, 0xff, sizeof(ours.sa_mask));
	return cw_libc.sigaction(CW_SIGNAL, &ours, old);
}

bool cw_signals_claim(const struct cw_signal_client *client)
{
	if (cw_signal_client)
		return true;
	cw_signal_client = client;
	if (install_handler(&program_actions[0]))
		cw_signal_client = NULL;
	return cw_signal_client;
}

/* One of ours that is pending would outlive an exec, and kill a program that has no handler. */
static void discard_pending(void)
{
	cw_mask ours = cw_mask_of(CW_SIGNAL);
	siginfo_t info;

	while (cw_syscall(SYS_rt_sigtimedwait, &ours, &info, &(struct timespec){ 0 },
	                  sizeof(ours)) > 0) {
		if (!cw_signal_take(&info)) {
			send_again(&info);
			return;
		}
	}
}

struct cw_revealed cw_signals_reveal(void)
{
	struct cw_revealed revealed = { 0 };

	if (!cw_signal_client)
		return revealed;
	if (cw_signal_is_blocked())
		revealed.blocked =
			!(cw_mask_change(SIG_BLOCK, cw_mask_of(CW_SIGNAL)) & cw_mask_of(CW_SIGNAL));
	if (program_action()->sa_handler == SIG_IGN)
		revealed.ignored = !set_real_disposition(SIG_IGN);
	/* Ignoring a signal discards it. */
	if (revealed.ignored && !cw_runtime_is_borrowed())
		resent.tid = 0;
	discard_pending();
	return revealed;
}

void cw_signals_conceal(struct cw_revealed revealed)
{
	CW_KEEP_ERRNO;

	if (revealed.ignored)
		install_handler(NULL);
	if (revealed.blocked)
		cw_mask_change(SIG_UNBLOCK, cw_mask_of(CW_SIGNAL));
}

static bool is_shared(int number)
{
	cw_runtime_ready();
	return number == CW_SIGNAL && cw_signal_client;
}

/* Before glibc 2.34 libc's blocks every signal first, so one of ours could be pending. */
CW_EXPORT int raise(int number)
{
	if (!is_shared(number))
		return cw_real.raise(number);
	return (int)cw_syscall_result(
		cw_syscall(SYS_tgkill, cw_syscall(SYS_getpid), cw_syscall(SYS_gettid), number));
}

CW_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (!is_shared(number))
		return cw_signal_change_other(number, action, old, cw_real.sigaction);

	struct sigaction previous = *program_action();

	if (action && cw_runtime_is_borrowed()) {
		cw_libc.sigaction(number, action, NULL);
	} else if (action) {
		set_program_action(action);
		install_handler(NULL);
	}
	if (old)
		*old = previous;
	return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags,
                                __typeof__(signal) **real)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags }, old;

	if (is_shared(number) && handler != SIG_ERR)
		return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;

	sighandler_t previous = (*real)(number, handler);

	if (previous != SIG_ERR)
		cw_signal_forget_other(number);
	return previous;
}

CW_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
	return set_handler(number, handler, SA_RESTART, &cw_real.signal);
}

CW_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
	return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, &cw_real.sysv_signal);
}

CW_EXPORT int sigignore(int number)
{
	return sigaction(number, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
}

CW_EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
	struct sigaction action = { .sa_handler = handler }, old;
	bool hold = handler == SIG_HOLD;
	sigset_t one, blocked;

	sigemptyset(&one);
	if (sigaddset(&one, number) || sigaction(number, hold ? NULL : &action, &old) ||
	    sigprocmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &one, &blocked))
		return SIG_ERR;
	return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}

/* Other names under which glibc exports the same functions. */
#define ALIAS(name, target) __asm__(".globl " #name "\n.set " #name ", " #target)
ALIAS(__sigaction, sigaction);
ALIAS(bsd_signal, signal);
ALIAS(gsignal, raise);
ALIAS(ssignal, signal);
ALIAS(__sysv_signal, sysv_signal);
