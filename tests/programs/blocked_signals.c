/* Blocks every signal, as servers do, and takes them with sigwait() and signalfd(). It must see
 * the mask that it set, get its own signals only, and pass the mask on through exec. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "common.h"

static int is_blocked(int number)
{
	sigset_t now;

	CHECK(pthread_sigmask(SIG_BLOCK, NULL, &now) == 0);
	return sigismember(&now, number);
}

NOINLINE static void *work_with_signals_blocked(void *unused)
{
	CHECK(is_blocked(SIGTRAP) && is_blocked(SIGPROF));
	spin_us(150000);
	return unused;
}

int main(int argc, char **argv)
{
	struct signalfd_siginfo info;
	unsigned long every = ~0ul;
	sigset_t all, pending = { 0 };
	pthread_t thread;
	pid_t child;
	int number;

	if (argc > 1) {
		printf("%s: blocked %d\n", argv[1], is_blocked(SIGTRAP));
		return 0;
	}
	sigfillset(&all);
	CHECK(!is_blocked(SIGTRAP) && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
	CHECK(pthread_create(&thread, NULL, work_with_signals_blocked, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
	CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &every, NULL, sizeof(every)) == 0);
	work_with_signals_blocked(NULL);
	CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
	CHECK(read(signalfd(-1, &all, SFD_NONBLOCK), &info, sizeof(info)) == -1);

	CHECK(raise(SIGTRAP) == 0 && sigpending(&pending) == 0 && sigismember(&pending, SIGTRAP));
	CHECK(sigwait(&all, &number) == 0 && number == SIGTRAP);
	spin_us(20000);
	CHECK(sigtimedwait(&all, NULL, &(struct timespec){ 0 }) == -1);

	CHECK(posix_spawn(&child, argv[0], NULL, NULL, (char *[]){ argv[0], "spawned", NULL },
	                  environ) == 0);
	CHECK(wait_for(child) == 0);
	if (!(child = vfork())) {
		sigprocmask(SIG_UNBLOCK, &all, NULL);
		execl(argv[0], argv[0], "unblocked after vfork", (char *)NULL);
		_exit(1);
	}
	CHECK(wait_for(child) == 0 && is_blocked(SIGTRAP));
	execl(argv[0], argv[0], "after exec", (char *)NULL);
	return 1;
}
