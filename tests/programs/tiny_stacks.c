/* Works with almost no stack to spare: in a thread, in coroutines, and in a handler on a small
 * signal stack. Each stack ends at a guard page, so one more frame of anyone's is fatal. */
#define _GNU_SOURCE
#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "common.h"

enum { PAGE = 4096, SPARE_BYTES = 768, SWITCHES = 100 };

static ucontext_t scheduler, coroutine;

NOINLINE static void work_on_tiny_stack(long long duration_us)
{
	spin_us(duration_us);
}

static char *guarded(size_t size)
{
	char *pages =
		mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED && mprotect(pages, PAGE, PROT_NONE) == 0);
	return pages + PAGE;
}

static void *fill_stack_then_work(void *low)
{
	volatile char *filler =
		alloca((size_t)((char *)__builtin_frame_address(0) - (char *)low) - SPARE_BYTES);

	*filler = 0;
	work_on_tiny_stack(100000);
	return NULL;
}

static void run_coroutine(void)
{
	for (;;) {
		work_on_tiny_stack(1000);
		swapcontext(&coroutine, &scheduler);
	}
}

static void on_signal(int number)
{
	work_on_tiny_stack(30000);
}

int main(void)
{
	char *low = guarded(PTHREAD_STACK_MIN);
	stack_t small = { .ss_size = getauxval(AT_MINSIGSTKSZ) + SPARE_BYTES + PAGE / 2 }, seen;
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(pthread_attr_init(&attributes) == 0 &&
	      pthread_attr_setstack(&attributes, low, PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_create(&thread, &attributes, fill_stack_then_work, low) == 0);
	CHECK(pthread_join(thread, NULL) == 0);

	CHECK(getcontext(&coroutine) == 0);
	coroutine.uc_stack = (stack_t){ .ss_sp = guarded(SPARE_BYTES), .ss_size = SPARE_BYTES };
	makecontext(&coroutine, run_coroutine, 0);
	for (int i = 0; i < SWITCHES; i++)
		CHECK(swapcontext(&scheduler, &coroutine) == 0);

	CHECK(sigaction(SIGUSR1,
	                &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
	                NULL) == 0);
	small.ss_sp = guarded(small.ss_size);
	CHECK(sigaltstack(&small, &seen) == 0 && seen.ss_flags == SS_DISABLE);
	raise(SIGUSR1);
	work_on_tiny_stack(30000);
	CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == small.ss_sp);
	puts("no stack overflowed");
	return 0;
}
