#include "sources/causal/blocking.h"

#include <sys/resource.h>

#include "sources/causal/pace.h"

/*
 * The kernel stops and starts a perf event's timer at each switch of threads. In a virtual machine
 * that adds up to 25 us to a wake, which is 5% at this spacing.
 */
#define CLOSE_BLOCKS_NS (500 * CW_NS_PER_US)
#define JUDGED_NS (50 * CW_NS_PER_MS)

static CW_THREAD_LOCAL struct {
	uint64_t sampled_ns;
	long nr_blocks; /* before that time */
} seen;

long cw_blocking_count(void)
{
	struct rusage usage = { 0 };

	cw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

void cw_blocking_see_sample(uint32_t weight)
{
	seen.sampled_ns += weight * cw_settings()->period_ns;
	if (!cw_board || seen.sampled_ns < JUDGED_NS)
		return;

	long nr_blocks = cw_blocking_count();

	if (nr_blocks - seen.nr_blocks > (long)(seen.sampled_ns / CLOSE_BLOCKS_NS))
		cw_board->blocks_often = true;
	seen = (__typeof__(seen)){ 0, nr_blocks };
}

void cw_blocking_start_thread(void)
{
	seen = (__typeof__(seen)){ 0, cw_board ? cw_blocking_count() : 0 };
}
