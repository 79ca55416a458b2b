/* Our handler, and the program's own action for the same signal. */
#include "runtime/signals.h"

#include <errno.h>

#include "runtime/real.h"

const struct cw_signal_client *cw_signal_client;

/* Two copies, so that a handler never reads one that is half written. */
static struct sigaction program_actions[2];
static _Atomic unsigned nr_action_changes;

static bool protect_stacks;
/* The signals in whose sa_mask ours is only because we put it there. */
static _Atomic cw_mask padded_signals;

static const struct sigaction *program_action(void)
{
	return &program_actions[nr_action_changes % 2];
}

static bool has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static int set_real_disposition(sighandler_t disposition)
{
	return cw_real.sigaction(CW_SIGNAL, &(struct sigaction){ .sa_handler = disposition }, NULL);
}

/* Makes the signal pending again, for the thread or the process as it was sent. */
static void send_again(siginfo_t *info)
{
	long pid = cw_syscall(SYS_getpid);

	if (info->si_code == SI_TKILL || info->si_code > 0)
		cw_syscall(SYS_rt_tgsigqueueinfo, pid, cw_syscall(SYS_gettid), CW_SIGNAL, info);
	else if (cw_syscall(SYS_rt_sigqueueinfo, pid, CW_SIGNAL, info))
		cw_syscall(SYS_kill, pid, CW_SIGNAL);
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
	cw_mask mask, extra;

	if (!is_trap && cw_signal_is_blocked()) {
		sigaddset(&context->uc_sigmask, CW_SIGNAL);
		send_again(info);
	} else if (has_handler(&action)) {
		if (action.sa_flags & SA_RESETHAND)
			set_program_action(&(struct sigaction){ .sa_handler = SIG_DFL });
		memcpy(&mask, &context->uc_sigmask, sizeof(mask));
		memcpy(&extra, &action.sa_mask, sizeof(extra));
		cw_mask_change(SIG_SETMASK, (mask | extra) & ~cw_mask_of(CW_SIGNAL));
		action.sa_sigaction(CW_SIGNAL, info, context);
	} else if (is_trap || action.sa_handler == SIG_DFL) {
		set_real_disposition(SIG_DFL);
		send_again(info);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct cw_thread *thread = cw_self;

	if (cw_unlikely(!cw_signal_client->is_ours(info)))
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
	ours.sa_flags |= has_handler(theirs) ? theirs->sa_flags & SA_RESTART : SA_RESTART;
	/* Not sigfillset(), which leaves out the signal that cancels a thread. */
	memset(&ours.sa_mask, 0xff, sizeof(ours.sa_mask));
	return cw_real.sigaction(CW_SIGNAL, &ours, old);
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

static int change_other_action(int number, const struct sigaction *action, struct sigaction *old)
{
	bool was_padded = number > 0 && number <= 64 && padded_signals & cw_mask_of(number);
	bool pad = action && protect_stacks && action->sa_flags & SA_ONSTACK &&
	           !sigismember(&action->sa_mask, CW_SIGNAL);
	struct sigaction padded;

	if (pad) {
		padded = *action;
		sigaddset(&padded.sa_mask, CW_SIGNAL);
	}
	if (cw_real.sigaction(number, pad ? &padded : action, old))
		return -1;
	if (old && was_padded)
		sigdelset(&old->sa_mask, CW_SIGNAL);
	if (action && pad != was_padded && !cw_runtime_is_borrowed())
		padded_signals ^= cw_mask_of(number);
	return 0;
}

void cw_signal_action_protect_stacks(void)
{
	CW_KEEP_ERRNO;
	struct sigaction action;

	if (protect_stacks)
		return;
	protect_stacks = true;
	for (int number = 1; number < NSIG; number++)
		if (number != CW_SIGNAL && !cw_real.sigaction(number, NULL, &action) &&
		    has_handler(&action) && action.sa_flags & SA_ONSTACK)
			change_other_action(number, &action, NULL);
}

static bool is_shared(int number)
{
	cw_runtime_ready();
	return number == CW_SIGNAL && cw_signal_client;
}

CW_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (!is_shared(number))
		return change_other_action(number, action, old);

	struct sigaction previous = *program_action();

	if (action && cw_runtime_is_borrowed()) {
		cw_real.sigaction(number, action, NULL);
	} else if (action) {
		set_program_action(action);
		install_handler(NULL);
	}
	if (old)
		*old = previous;
	return 0;
}

static sighandler_t set_handler(sighandler_t handler, unsigned flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags }, old;

	return sigaction(CW_SIGNAL, &action, &old) ? SIG_ERR : old.sa_handler;
}

CW_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
	return is_shared(number) && handler != SIG_ERR ? set_handler(handler, SA_RESTART)
	                                               : cw_real.signal(number, handler);
}

CW_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
	return is_shared(number) && handler != SIG_ERR
	               ? set_handler(handler, SA_RESETHAND | SA_NODEFER)
	               : cw_real.sysv_signal(number, handler);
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
ALIAS(ssignal, signal);
ALIAS(__sysv_signal, sysv_signal);
