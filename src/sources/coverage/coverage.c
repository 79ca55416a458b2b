#include "sources/coverage/coverage.h"

#include "runtime/counters.h"
#include "runtime/stream.h"

static bool has_counters;

/* At start-up, whatever is counted then: a library that comes later meets threads that run. */
static void module_starts(const struct link_map *map)
{
	const char *obstacle = cw_counters_begin(true);

	has_counters = !obstacle;
	if (obstacle)
		cw_report_problem(true, obstacle);
}

static bool prepare(const struct cw_new_code *code, uint64_t values[CW_MAX_PLAN_VALUES])
{
	return has_counters;
}

const struct cw_plan_client cw_coverage_client = { .module_starts = module_starts,
	                                           .prepare = prepare };
