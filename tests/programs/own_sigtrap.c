/* Uses SIGTRAP, the signal that sampling uses, in every way: handled, ignored and fatal. */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/resource.h>

#include "common.h"

enum { TRAPS = 300 };

static volatile sig_atomic_t traps, strangers;

static void on_trap(int number, siginfo_t *info, void *context)
{
	if (info->si_code == SI_KERNEL || info->si_code == SI_TKILL)
		traps++;
	else
		strangers++;
}

NOINLINE static void work_between_traps(void)
{
	spin_us(1000);
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO }, old;
	pid_t child;

	if (argc > 1)
		return signal(SIGTRAP, SIG_DFL) == SIG_IGN ? 0 : 1;
	CHECK(sigaction(SIGTRAP, &action, &old) == 0 && old.sa_handler == SIG_DFL);
	for (int i = 0; i < TRAPS; i += 2) {
		work_between_traps();
		__asm__ volatile("int3");
		raise(SIGTRAP);
	}
	CHECK(traps == TRAPS && strangers == 0);

	CHECK(signal(SIGTRAP, SIG_IGN) == (sighandler_t)(void (*)(void))on_trap);
	raise(SIGTRAP);
	if (!(child = fork()))
		_exit(execl(argv[0], argv[0], "child", (char *)NULL));
	CHECK(wait_for(child) == 0);

	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) == 0 &&
	      signal(SIGTRAP, SIG_DFL) == SIG_IGN);
	if (!(child = fork())) {
		spin_us(30000);
		__asm__ volatile("int3");
		_exit(0);
	}
	CHECK(wait_for(child) == -SIGTRAP);
	printf("%d traps\n", traps);
	return 0;
}
