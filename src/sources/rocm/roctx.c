#include "sources/rocm/roctx.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sources/device/device.h"
#include "sources/device/table.h"

/* From a library's ids to the model's. Each library counts for itself. */
static struct cw_table sdk_ranges = CW_TABLE_OF(uint64_t), legacy_ranges = CW_TABLE_OF(uint64_t);
/* A pop whose push we missed must not close some other region. */
static _Thread_local uint32_t depth;

static void mark(uint32_t operation, const char *text, struct cw_table *ranges, uint64_t id)
{
	struct cw_gpu_marker marker = { .text = text };

	switch (operation) {
	case RP_roctxMarkA:
		marker.type = CW_GPU_MARK;
		break;
	case RP_roctxRangePushA:
		marker.type = CW_GPU_RANGE_PUSH;
		depth++;
		break;
	case RP_roctxRangePop:
		if (!depth)
			return;
		marker = (struct cw_gpu_marker){ .type = CW_GPU_RANGE_POP };
		depth--;
		break;
	case RP_roctxRangeStartA:
		marker.type = CW_GPU_RANGE_START;
		break;
	case RP_roctxRangeStop:
		marker = (struct cw_gpu_marker){ .type = CW_GPU_RANGE_STOP };
		if (!cw_table_take(ranges, id, &marker.range))
			return;
		break;
	default:
		return;
	}
	cw_device_marker(&marker);
	if (marker.type == CW_GPU_RANGE_START && !cw_table_put(ranges, id, &marker.range))
		cw_device_dropped(1);
}

static void hear_marker(const cw_sdk_record *record, rp_user_data_t *slot)
{
	const struct rp_marker_data *data = record->payload;

	/* Only then has a new range its id. */
	if (record->phase == RP_PHASE_EXIT)
		mark(record->operation, data->message, &sdk_ranges,
		     record->operation == RP_roctxRangeStartA ? data->retval : data->id);
}

static void hear_control(const cw_sdk_record *record, rp_user_data_t *slot)
{
	static _Atomic bool has_told;
	uint64_t thread = ((const struct rp_marker_data *)record->payload)->id;

	if (record->phase != RP_PHASE_ENTER || record->operation > RP_roctxProfilerResume)
		return;
	if (!thread || thread == record->thread_id)
		cw_device_set_paused(record->operation == RP_roctxProfilerPause, thread,
		                     "roctxProfilerPause");
	else if (!atomic_exchange(&has_told, true))
		cw_device_problem(false,
		                  "a thread called roctxProfilerPause() or roctxProfilerResume() "
		                  "for another, which was ignored. Pass its own id, or 0 for all");
}

static void hear_name(const cw_sdk_record *record, rp_user_data_t *slot)
{
	const char *name = ((const struct rp_marker_data *)record->payload)->message;

	/* The recorder takes names from the kernel. The first thread's is also that of the process.
	 */
	if (record->phase == RP_PHASE_ENTER && record->operation == RP_roctxNameOsThread && name &&
	    record->thread_id != (uint64_t)getpid())
		prctl(PR_SET_NAME, name);
}

rp_status_t cw_roctx_subscribe(void)
{
	rp_status_t status = cw_sdk_subscribe(RP_MARKER_CORE_API, NULL, 0, hear_marker);

	if (!status)
		status = cw_sdk_subscribe(RP_MARKER_CONTROL_API, NULL, 0, hear_control);
	return status ? status : cw_sdk_subscribe(RP_MARKER_NAME_API, NULL, 0, hear_name);
}

static int hear_legacy(unsigned domain, uint32_t operation, void *payload)
{
	const struct cw_legacy_roctx_data *data = payload;
	int kept_errno = errno;

	mark(operation, data->message, &legacy_ranges, data->id);
	errno = kept_errno;
	return 0;
}

void cw_roctx_attach_legacy(void)
{
	/* PyTorch's copy has the second name. */
	static const char *const names[] = { "libroctx64.so.4", "libroctx64.so" };

	for (size_t i = 0; i < CW_COUNT(names); i++) {
		void *library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
		void (*set_tracer)(__typeof__(hear_legacy) *) =
			library ? (__typeof__(set_tracer))dlsym(library,
		                                                "roctxRegisterTracerCallback")
				: NULL;

		if (set_tracer)
			set_tracer(hear_legacy);
		if (library)
			dlclose(library);
	}
	/* The program must not find our failures there. */
	dlerror();
}
