/* Uses SIGPROF with ITIMER_PROF, SIGALRM with ITIMER_REAL, and SIGSEGV as a write barrier on an
 * alternate stack. It must get all of its own signals and nobody else's. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { WORK_US = 400000, TICK_US = 10000, BARRIER_WRITES = 200 };

static volatile sig_atomic_t ticks, alarms, faults, strangers;
static char alternate_stack[1 << 16];
static char *guarded_page;
static size_t page_size;

__attribute__((noinline)) static void work_under_own_timers(void)
{
	spin_us(WORK_US);
}

static void on_timer(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code != SI_KERNEL)
		strangers++;
	else if (number == SIGPROF)
		ticks++;
	else
		alarms++;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	char here;
	if (info->si_addr != guarded_page)
		_exit(2);
	if ((uintptr_t)&here - (uintptr_t)alternate_stack >= sizeof alternate_stack)
		_exit(3);
	faults++;
	mprotect(guarded_page, page_size, PROT_READ | PROT_WRITE);
}

static void install(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
	const struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };
	struct sigaction current;
	CHECK(sigaction(number, &action, NULL) == 0);
	CHECK(sigaction(number, NULL, &current) == 0 && current.sa_sigaction == handler);
}

static void set_timer(int which, long first_us, long interval_us)
{
	const struct itimerval timer = { .it_value = { 0, first_us },
		                         .it_interval = { 0, interval_us } };
	CHECK(setitimer(which, &timer, NULL) == 0);
}

int main(void)
{
	const stack_t stack = { .ss_sp = alternate_stack, .ss_size = sizeof alternate_stack };
	CHECK(sigaltstack(&stack, NULL) == 0);
	install(SIGPROF, on_timer, SA_RESTART);
	install(SIGALRM, on_timer, SA_RESTART);
	install(SIGSEGV, on_fault, SA_ONSTACK);

	set_timer(ITIMER_PROF, TICK_US, TICK_US);
	set_timer(ITIMER_REAL, 50000, 0);
	work_under_own_timers();
	set_timer(ITIMER_PROF, 0, 0);
	const int ticks_at_stop = ticks;
	CHECK(ticks >= WORK_US / TICK_US / 4 && ticks <= WORK_US / TICK_US * 2);
	CHECK(alarms == 1);

	page_size = (size_t)sysconf(_SC_PAGESIZE);
	guarded_page = mmap(NULL, page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(guarded_page != MAP_FAILED);
	for (int i = 0; i < BARRIER_WRITES; i++) {
		CHECK(mprotect(guarded_page, page_size, PROT_NONE) == 0);
		*(volatile char *)guarded_page = 1;
	}
	CHECK(faults == BARRIER_WRITES);

	spin_us(30000);
	CHECK(ticks == ticks_at_stop && strangers == 0);

	/* With the default action back, one stray SIGPROF is fatal. */
	CHECK(signal(SIGPROF, SIG_DFL) != SIG_ERR);
	spin_us(50000);
	printf("ticks plausible, %d alarm, %d faults handled\n", alarms, faults);
	return 0;
}
