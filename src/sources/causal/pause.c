#include "sources/causal/pause.h"

#include "sources/causal/cpu_time.h"
#include "sources/causal/pace.h"

/* A longer gap between two readings of the clock means that the thread was off its core. */
#define LONGEST_INTERRUPTION_NS (100 * CW_NS_PER_US)
/* A sleep ends about this late. */
#define OVERSLEEP_NS (150 * CW_NS_PER_US)
#define LONGEST_SLEEP_NS (50 * CW_NS_PER_MS)

static bool goes_on(union cw_trial trial, uint64_t now_ns)
{
	return cw_board->trial == trial.word && now_ns < cw_board->end_ns &&
	       !(cw_runtime.control->gate & CW_GATE_FINISHED);
}

uint64_t cw_pause_busily(union cw_trial trial, uint64_t *now_ns, uint64_t length_ns)
{
	uint64_t used_ns = 0;

	while (used_ns < length_ns && goes_on(trial, *now_ns)) {
		uint64_t step_ns = cw_monotonic_ns() - *now_ns;

		*now_ns += step_ns;
		used_ns += step_ns < LONGEST_INTERRUPTION_NS ? step_ns : 0;
	}
	cw_cpu_time_hide(used_ns);
	return used_ns;
}

void cw_pause_idly(union cw_trial trial, uint64_t *now_ns, uint64_t length_ns)
{
	uint64_t until_ns = *now_ns + length_ns;

	for (; *now_ns + OVERSLEEP_NS < until_ns && goes_on(trial, *now_ns);
	     *now_ns = cw_monotonic_ns()) {
		struct timespec length =
			cw_timespec_of(CW_MIN(until_ns - *now_ns - OVERSLEEP_NS, LONGEST_SLEEP_NS));

		cw_syscall(SYS_nanosleep, &length, NULL);
	}
	cw_pause_busily(trial, now_ns, cw_excess(until_ns, *now_ns));
}
