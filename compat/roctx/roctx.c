/* ROCTx without ROCm: both generations' functions, as regions and marks. */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rocprofiler-sdk-roctx/roctx.h"
#include "roctracer/roctx.h"
#include "user/binding.h"

/* Makes an id differ from 0, even where nothing is recorded. */
#define RANGE_BIT (UINT64_C(1) << 62)

static _Thread_local int depth;

/* Looked for each time, since a script may start a recorder after it has loaded us. */
static const struct cw_binding *runtime(void)
{
	static struct cw_binding binding;

	return binding.regions || cw_binding_find(&binding) ? &binding : NULL;
}

void roctxMarkA(const char *message)
{
	if (runtime())
		runtime()->plugin->mark(message ? message : "");
}

int roctxRangePushA(const char *message)
{
	if (runtime())
		runtime()->regions->region_push(message ? message : "");
	return depth++;
}

int roctxRangePop(void)
{
	if (!depth)
		return -1;
	if (runtime())
		runtime()->regions->region_pop();
	return --depth;
}

roctx_range_id_t roctxRangeStartA(const char *message)
{
	static _Atomic uint64_t nr_unrecorded;
	cw_range range =
		runtime() ? runtime()->regions->range_begin(message ? message : "", NULL, 0) : 0;

	return range ? RANGE_BIT | range : ++nr_unrecorded;
}

void roctxRangeStop(roctx_range_id_t range)
{
	if (range & RANGE_BIT && runtime())
		runtime()->regions->range_end(range ^ RANGE_BIT);
}

uint32_t roctx_version_major(void)
{
	return ROCTX_VERSION_MAJOR;
}

uint32_t roctx_version_minor(void)
{
	return ROCTX_VERSION_MINOR;
}

static int set_paused(roctx_thread_id_t thread, bool paused)
{
	if (!runtime())
		return 0;
	if (thread && thread != (uint64_t)syscall(SYS_gettid)) {
		cw_binding_warn_once(runtime(),
		                     "roctxProfilerPause() and roctxProfilerResume() were "
		                     "ignored where one thread named another");
		return -1;
	}
	(thread ? runtime()->regions->set_thread_paused : runtime()->regions->set_paused)(paused);
	return 0;
}

int roctxProfilerPause(roctx_thread_id_t thread)
{
	return set_paused(thread, true);
}

int roctxProfilerResume(roctx_thread_id_t thread)
{
	return set_paused(thread, false);
}

int roctxGetThreadId(roctx_thread_id_t *thread)
{
	if (thread)
		*thread = (uint64_t)syscall(SYS_gettid);
	return thread ? 0 : -1;
}

/* The recorder takes names from the kernel, where the first thread's would rename the process. */
int roctxNameOsThread(const char *name)
{
	return name && runtime() && syscall(SYS_gettid) != getpid() ? prctl(PR_SET_NAME, name) : 0;
}

/* Without ROCm there is nothing of these kinds to name. */
int roctxNameHsaAgent(const char *name, const struct hsa_agent_s *agent)
{
	return 0;
}

int roctxNameHipDevice(const char *name, int device)
{
	return 0;
}

int roctxNameHipStream(const char *name, const struct ihipStream_t *stream)
{
	return 0;
}
