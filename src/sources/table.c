/* The sources built into the runtime that need its hooks. */
#include "runtime/source.h"

#include "runtime/counters.h"
#include "runtime/patcher.h"
#include "sources/causal/causal.h"
#include "sources/coverage/coverage.h"
#include "sources/events/events.h"
#include "sources/functions/functions.h"
#include "sources/kokkos/old_versions.h"
#include "sources/mpi/mpi_source.h"
#include "sources/opencl/loader/plain.h"
#include "sources/openmp/openmp.h"
#include "sources/python/python.h"
#include "sources/sampler/sampler.h"

/* Causal is before the sampler, which must account for the pause that ends a thread. */
const struct cw_source *const cw_sources[] = {
	&cw_causal_source,     &cw_sampler_source, &cw_python_source,    &cw_events_source,
	&cw_old_kokkos_source, &cw_openmp_source,  &cw_mpi_source,       &cw_opencl_loader_source,
	&cw_counters_source,   &cw_patcher_source, &cw_functions_source,
};
const size_t cw_nr_sources = CW_COUNT(cw_sources);

const struct cw_plan_client *const cw_plan_clients[CW_NR_PLAN_KINDS] = {
	[CW_PLAN_NONE] = NULL,
	[CW_PLAN_FUNCTIONS] = &cw_functions_client,
	[CW_PLAN_COVERAGE] = &cw_coverage_client,
};
