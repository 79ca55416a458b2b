/* Forks in the ways that run no fork handlers, each time inside a region. */
#define _GNU_SOURCE
#include <sched.h>
#include <sys/syscall.h>

#include <causeway/causeway.h>

#include "common.h"

NOINLINE static int work_in_bare_child(void *unused)
{
	cw_region_push("child");
	spin_us(60000);
	cw_region_pop();
	cw_region_pop();
	return 9;
}

static pid_t run_child(long pid)
{
	if (!pid)
		_exit(work_in_bare_child(NULL));
	return (pid_t)pid;
}

static long fork_by_instruction(void)
{
	long result = SYS_fork;

	__asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
	return result;
}

int main(void)
{
	static _Alignas(16) char stack[1 << 16];

	cw_region_push("parent");
	CHECK(wait_for(run_child(_Fork())) == 9);
	CHECK(wait_for(run_child(syscall(SYS_fork))) == 9);
	CHECK(wait_for(run_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))) == 9);
	CHECK(wait_for(run_child(fork_by_instruction())) == 9);
	CHECK(wait_for(clone(work_in_bare_child, stack + sizeof(stack), SIGCHLD, NULL)) == 9);
	cw_region_pop();
	puts("5 children");
	return 0;
}
