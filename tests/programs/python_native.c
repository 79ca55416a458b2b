/* A library for Python scripts to call: it works, calls back, and launches as a GPU's would. */
#define _GNU_SOURCE
#include <sys/prctl.h>

#include "causeway/causeway.h"
#include "runtime/plugin.h"

void native_work(void);
void native_caller(void (*callback)(void));
void launch(void);
void push_range(void);
void pop_range(void);
void launch_from_autograd_thread(void);

void native_work(void)
{
	uint64_t end_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) + 100 * CW_NS_PER_MS;

	while (cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

void native_caller(void (*callback)(void))
{
	callback();
	__asm__ volatile("");
}

__attribute__((noinline)) void launch(void)
{
	static uint64_t correlation;

	cw_plugin_api.call_enter("launchKernel", ++correlation, 0, true);
	cw_plugin_api.call_exit();
	__asm__ volatile("");
}

static void *run_autograd_thread(void *unused)
{
	prctl(PR_SET_NAME, "pt_autograd_0");
	launch();
	return NULL;
}

void launch_from_autograd_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_autograd_thread, NULL);
	pthread_join(thread, NULL);
}

void push_range(void)
{
	cw_region_push("range");
}

void pop_range(void)
{
	cw_region_pop();
}
