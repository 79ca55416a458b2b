/* Does its work in signal handlers and contexts that block every signal, on the stacks that it
 * expects, and resets its signals by system call. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "common.h"

static char signal_stack[1 << 16], context_stack[1 << 16];
static volatile uintptr_t handler_frame;
static volatile sig_atomic_t traps;

NOINLINE static void work_fully_masked(void)
{
	spin_us(100000);
}

static void on_signal(int number)
{
	handler_frame = (uintptr_t)__builtin_frame_address(0);
	work_fully_masked();
	__asm__ volatile("");
}

static void on_trap(int number)
{
	traps++;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK }, seen;
	unsigned long default_action[4] = { 0 };
	ucontext_t here, there;
	sigset_t none;

	sigfillset(&action.sa_mask);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &seen) == 0);
	CHECK(seen.sa_flags & SA_ONSTACK && sigismember(&seen.sa_mask, SIGTRAP));
	/* With no signal stack the flag means nothing. */
	raise(SIGUSR1);
	CHECK((uintptr_t)&action - handler_frame < sizeof(signal_stack));
	CHECK(sigaltstack(&(stack_t){ signal_stack, 0, sizeof(signal_stack) }, NULL) == 0);
	raise(SIGUSR1);
	CHECK(handler_frame - (uintptr_t)signal_stack < sizeof(signal_stack));

	CHECK(getcontext(&there) == 0);
	there.uc_stack = (stack_t){ context_stack, 0, sizeof(context_stack) };
	there.uc_link = &here;
	there.uc_sigmask = action.sa_mask;
	makecontext(&there, work_fully_masked, 0);
	CHECK(swapcontext(&here, &there) == 0);

	signal(SIGTRAP, on_trap);
	raise(SIGTRAP);
	CHECK(traps == 1 && sigprocmask(SIG_BLOCK, &action.sa_mask, &none) == 0);
	raise(SIGTRAP);
	CHECK(traps == 1 && sigsuspend(&none) == -1 && traps == 2);
	CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0);

	for (int number = 1; number < 32; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(long));
	work_fully_masked();
	puts("every handler ran where it should");
	return 0;
}
