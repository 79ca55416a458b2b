/* The program's own markers and pauses, which become those of causeway.h. */
#include "causeway/causeway.h"
#include "runtime/plugin.h"
#include "sources/device/observer.h"

/* Makes a range's id non-zero even where regions are off. */
#define RANGE_BIT (UINT64_C(1) << 62)

void cw_device_marker(struct cw_gpu_marker *marker)
{
	marker->size = sizeof(*marker);
	if (!marker->text)
		marker->text = "";
	switch (marker->type) {
	case CW_GPU_MARK:
		cw_plugin_api.mark(marker->text);
		break;
	case CW_GPU_RANGE_PUSH:
		cw_runtime_api.region_push(marker->text);
		break;
	case CW_GPU_RANGE_POP:
		cw_runtime_api.region_pop();
		break;
	case CW_GPU_RANGE_START:
		marker->range = RANGE_BIT | cw_runtime_api.range_begin(marker->text, NULL, 0);
		break;
	case CW_GPU_RANGE_STOP:
		if (marker->range & RANGE_BIT)
			cw_runtime_api.range_end(marker->range ^ RANGE_BIT);
		break;
	}
	cw_device_tell(marker, marker);
}

void cw_device_set_paused(bool paused, bool only_this_thread, const char *name)
{
	static _Atomic bool has_told;

	if (paused && !atomic_exchange(&has_told, true))
		cw_device_problem(false, "the program paused the recording with %s()", name);
	(only_this_thread ? cw_runtime_api.set_thread_paused : cw_runtime_api.set_paused)(paused);
}
