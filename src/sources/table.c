/* The sources built into the runtime that need its hooks. */
#include "runtime/source.h"

#include <stddef.h>

#include "sources/events/events.h"
#include "sources/kokkos/old_versions.h"
#include "sources/python/python.h"
#include "sources/sampler/sampler.h"

extern const struct cw_source cw_openmp_source __attribute__((weak, visibility("hidden")));
extern const struct cw_source cw_mpi_source __attribute__((weak, visibility("hidden")));

const struct cw_source *const cw_sources[CW_NR_SOURCES] = {
	&cw_sampler_source,    &cw_python_source, &cw_events_source,
	&cw_old_kokkos_source, &cw_openmp_source, &cw_mpi_source,
};
