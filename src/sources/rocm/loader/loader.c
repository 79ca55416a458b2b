/*
 * Once a tool is named, ROCm aborts the program if it cannot load rocprofiler-sdk, which many
 * installations lack. So ROCPROFILER_REGISTER_LIBRARY has it load this instead, which passes
 * everything on to the SDK if there is one.
 */
#include "sources/device/device.h"
#include "sources/rocm/library.h"

CW_EXPORT int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance,
                                        void **tables, uint64_t nr_tables);

int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables,
                              uint64_t nr_tables)
{
	void *sdk = cw_rocm_open_near(CW_ROCM_SDK_FILE, __builtin_return_address(0),
	                              RTLD_GLOBAL | RTLD_LAZY);
	__typeof__(rocprofiler_set_api_table) *real =
		sdk ? (__typeof__(real))dlsym(sdk, __func__) : NULL;
	char cause[512];

	if (real)
		return real(name, version, instance, tables, nr_tables);
	snprintf(cause, sizeof(cause), "%s", dlerror());
	/* The others come as their libraries load; HSA's only when a GPU is about to be used. */
	if (!strcmp(name, "hsa") && cw_device_start())
		cw_device_problem(
			true,
			"GPU work was not recorded, as rocprofiler-sdk did not load (%s). "
			"Install the one that matches the program's ROCm and put it on "
			"LD_LIBRARY_PATH, or use --no-trace rocm",
			cause);
	return 0;
}
