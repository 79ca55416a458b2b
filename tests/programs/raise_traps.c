/* Raises SIGTRAP so often that some coincide with a sample's, and prints how many never came. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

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

	/* It stays blocked, so this way comes last. */
	sigprocmask(SIG_BLOCK, &only_trap, NULL);
	raise(SIGTRAP);
	traps += sigtimedwait(&only_trap, &info, &(struct timespec){ 0 }) == SIGTRAP &&
	         info.si_pid == getpid();
}

int main(int argc, char **argv)
{
	void (*const ways[])(void) = { by_raise, by_pthread_kill, by_instruction, while_blocked,
		                       for_a_wait };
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
