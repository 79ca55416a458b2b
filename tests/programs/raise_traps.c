/* Raises SIGTRAP so often that some coincide with a sample's, and prints how many fewer came. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "common.h"

static volatile sig_atomic_t traps;
static sigset_t only_trap;

static void on_trap(int number)
{
	traps++;
}

static void by_raise(void)
{
	raise(SIGTRAP);
}

static void by_pthread_kill(void)
{
	pthread_kill(pthread_self(), SIGTRAP);
}

static void by_instruction(void)
{
	__asm__ volatile("int3");
}

static void while_blocked(void)
{
	sigprocmask(SIG_BLOCK, &only_trap, NULL);
	raise(SIGTRAP);
	sigprocmask(SIG_UNBLOCK, &only_trap, NULL);
}

static void for_a_wait(void)
{
	siginfo_t info;

	/* It stays blocked until a later way. */
	sigprocmask(SIG_BLOCK, &only_trap, NULL);
	raise(SIGTRAP);
	traps += sigtimedwait(&only_trap, &info, &(struct timespec){ 0 }) == SIGTRAP &&
	         info.si_pid == getpid();
}

static void for_a_raw_wait(void)
{
	siginfo_t info;

	sigprocmask(SIG_BLOCK, &only_trap, NULL);
	raise(SIGTRAP);
	traps += syscall(SYS_rt_sigtimedwait, &only_trap, &info, &(struct timespec){ 0 }, 8) ==
	                 SIGTRAP &&
	         info.si_pid == getpid();
	sigprocmask(SIG_UNBLOCK, &only_trap, NULL);
}

/* Last, since a process that has had such a descriptor may lose one in the other ways. */
static void for_a_descriptor(void)
{
	int descriptor = signalfd(-1, &only_trap, SFD_NONBLOCK);
	struct signalfd_siginfo info;

	sigprocmask(SIG_BLOCK, &only_trap, NULL);
	raise(SIGTRAP);
	traps += read(descriptor, &info, sizeof(info)) > 0;
	sigprocmask(SIG_UNBLOCK, &only_trap, NULL);
	close(descriptor);
}

int main(int argc, char **argv)
{
	void (*const ways[])(void) = { by_raise,   by_pthread_kill, by_instruction,  while_blocked,
		                       for_a_wait, for_a_raw_wait,  for_a_descriptor };
	int rounds = atoi(argv[1]);

	sigaddset(&only_trap, SIGTRAP);
	signal(SIGTRAP, on_trap);
	for (size_t way = 0; way < sizeof(ways) / sizeof(*ways); way++) {
		traps = 0;
		for (int i = 0; i < rounds; i++)
			ways[way]();
		printf("%d\n", rounds - traps);
	}
	return 0;
}
