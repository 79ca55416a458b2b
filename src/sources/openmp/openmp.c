#include "sources/openmp/openmp.h"

#include "runtime/lock.h"
#include "runtime/modules.h"

#include "runtime/stream.h"
#include "sources/openmp/binder.h"
#include "sources/openmp/constructs.h"
#include "sources/openmp/runtimes.h"

static bool has_runtime;

bool cw_openmp_begin(void)
{
	static _Atomic uint32_t lock;
	static _Atomic bool is_ready;

	if (!cw_runtime_ready() || cw_settings()->no_openmp)
		return false;
	if (is_ready)
		return true;

	cw_mask mask = cw_lock(&lock);

	if (!is_ready && cw_omp_sites_setup()) {
		cw_omp_frames_setup();
		cw_omp_clock_setup();
		is_ready = true;
	}
	cw_unlock(&lock, mask);
	if (!is_ready)
		cw_report_problem(true, "OpenMP events are missing: the program is out of memory");
	return is_ready;
}

/* Libraries start after those that they need, so a runtime is known before its users. */
static void library_starts(const struct link_map *map, bool is_late)
{
	if (!is_late || cw_settings()->no_openmp)
		return;

	const struct cw_omp_runtime *runtime = cw_omp_runtime_add(map);

	if (runtime) {
		has_runtime = true;
		/* Only of a module that has been looked up do we hear when it goes. */
		cw_modules_code_around(runtime->code.start);
	}
	if (has_runtime && cw_openmp_begin())
		cw_omp_bind(map, true);
}

static void start(void)
{
	if (cw_runtime.is_forked || cw_settings()->no_openmp)
		return;
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		if (cw_omp_runtime_add(map))
			has_runtime = true;
	if (has_runtime && cw_openmp_begin())
		for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
			cw_omp_bind(map, false);
}

static void thread_stop(void)
{
	cw_omp_locks_thread_stop();
	cw_omp_frames_thread_stop();
}

static void module_gone(struct cw_address_range code)
{
	cw_omp_sites_forget(code);
	cw_omp_runtimes_forget(code);
}

const struct cw_source cw_openmp_source = { .start = start,
	                                    .thread_stop = thread_stop,
	                                    .library_starts = library_starts,
	                                    .module_gone = module_gone };
