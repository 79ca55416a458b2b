/* The functions behind those that the runtime interposes. exports.map lists the same names. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CW_REAL_FUNCTIONS(X) \
	X(_exit);            \
	X(clone);            \
	X(dlclose);          \
	X(execve);           \
	X(execvpe);          \
	X(fexecve);          \
	X(popen);            \
	X(posix_spawn);      \
	X(posix_spawnp);     \
	X(pthread_create);   \
	X(pthread_sigmask);  \
	X(raise);            \
	X(setcontext);       \
	X(sigaction);        \
	X(sigaltstack);      \
	X(signal);           \
	X(signalfd);         \
	X(sigtimedwait);     \
	X(swapcontext);      \
	X(system);           \
	X(sysv_signal);      \
	X(thrd_create);      \
	X(timer_create);     \
	X(wait4);            \
	X(waitid)

#define CW_REAL_FIELD(name) __typeof__(name) *(name)

struct cw_real {
	CW_REAL_FUNCTIONS(CW_REAL_FIELD);
};

/* Filled in by cw_runtime_ready(), whatever that returns. */
extern struct cw_real cw_real __attribute__((visibility("hidden")));

/* For our own use: libc's very own, past any sanitizer or other interposer. */
struct cw_libc {
	CW_REAL_FIELD(clock_gettime);
	CW_REAL_FIELD(makecontext);
	CW_REAL_FIELD(on_exit);
	CW_REAL_FIELD(sigaction);
};

extern struct cw_libc cw_libc __attribute__((visibility("hidden")));

void cw_real_resolve(void);
