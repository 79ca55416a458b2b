/* No process here runs its exit handlers: children end by _exit, abort, SIGSEGV, a re-raised
 * SIGTERM and SIGKILL, and the parent by _exit. The child that gets SIGKILL does the work. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

__attribute__((noinline)) static void work_before_sigkill(void)
{
	spin_us(350000);
}

static void end_by_exit(void)
{
	_exit(42);
}

static void end_by_fault(void)
{
	volatile int *volatile nowhere = NULL;
	*nowhere = 1;
}

static void restore_and_reraise(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void end_by_reraise(void)
{
	signal(SIGTERM, restore_and_reraise);
	raise(SIGTERM);
}

static void end_by_sigkill(void)
{
	work_before_sigkill();
	raise(SIGKILL);
}

/* Returns the child's exit code, or minus the signal that ended it. */
static int run_child(const char *name, void (*end)(void))
{
	const pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		spin_us(40000);
		end();
		CHECK(!"child survived");
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child);
	dprintf(STDOUT_FILENO, "%s: %s\n", name, WIFEXITED(status) ? "exited" : "signalled");
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int main(void)
{
	const struct rlimit no_core_files = { 0, 0 };
	CHECK(setrlimit(RLIMIT_CORE, &no_core_files) == 0);
	spin_us(40000);
	CHECK(run_child("_exit", end_by_exit) == 42);
	CHECK(run_child("abort", abort) == -SIGABRT);
	CHECK(run_child("SIGSEGV", end_by_fault) == -SIGSEGV);
	CHECK(run_child("SIGTERM", end_by_reraise) == -SIGTERM);
	CHECK(run_child("SIGKILL", end_by_sigkill) == -SIGKILL);
	_exit(7);
}
