/* What `causeway doctor` asks of the AMD back end. */
#include "format/backend_check.h"

#include <stdlib.h>

#include "sources/rocm/abi.h"
#include "sources/rocm/library.h"

#define CAVEAT "This back end has not run on AMD hardware"

#define TYPE(name) cw_##name
#define POINTER(result, name, ...) result (*name)(__VA_ARGS__);
#define FIND(result, name, ...) &&(hip.name = (__typeof__(hip.name))dlsym(library, #name))

static struct {
	CW_HIP_FUNCTIONS(POINTER, TYPE)
	CW_HIPRTC_FUNCTIONS(POINTER, TYPE)
} hip;

/* The name without a version comes only with the headers. */
static const char *const versions[] = { "", ".7", ".6" };

static bool load_hip(void)
{
	const char *root = getenv("ROCM_PATH");
	void *library = NULL;
	char path[PATH_MAX];

	for (size_t i = 0; !library && i < CW_COUNT(versions); i++) {
		snprintf(path, sizeof(path), "%s/lib/libamdhip64.so%s",
		         root && *root ? root : "/opt/rocm", versions[i]);
		library = dlopen(strrchr(path, '/') + 1, RTLD_LAZY);
		if (!library)
			library = dlopen(path, RTLD_LAZY);
	}
	return library CW_HIP_FUNCTIONS(FIND, TYPE);
}

static void *open_near_hip(const char *file)
{
	return cw_rocm_open_near(file, (const void *)hip.hipGetDeviceCount, RTLD_LAZY);
}

static bool load_compiler(void)
{
	void *library = NULL;
	char file[32];

	for (size_t i = 0; !library && i < CW_COUNT(versions); i++) {
		snprintf(file, sizeof(file), "libhiprtc.so%s", versions[i]);
		library = open_near_hip(file);
	}
	return library CW_HIPRTC_FUNCTIONS(FIND, TYPE);
}

/* 0 unless there is a GPU that we may use, and then `*lack` says why. */
static int count_devices(const char **lack)
{
	int count = 0;

	*lack = "HIP (libamdhip64.so) was not found. If ROCm is installed, set ROCM_PATH";
	if (!load_hip())
		return 0;
	*lack = "HIP finds no AMD GPU. If there is one, check that you may use /dev/kfd";
	return hip.hipGetDeviceCount(&count) ? 0 : count;
}

enum cw_backend_state cw_backend_check(char *text, size_t capacity)
{
	const char *lack;
	int nr_devices = count_devices(&lack);

	if (!nr_devices) {
		snprintf(text, capacity, "%s. " CAVEAT, lack);
		return CW_BACKEND_ABSENT;
	}

	void *sdk = open_near_hip(CW_ROCM_SDK_FILE);
	rp_get_version_t *get_version =
		sdk ? (rp_get_version_t *)dlsym(sdk, "rocprofiler_get_version") : NULL;
	uint32_t major = 0, minor = 0, patch = 0;

	if (!get_version || get_version(&major, &minor, &patch)) {
		snprintf(text, capacity,
		         "GPU work cannot be traced without rocprofiler-sdk, which "
		         "comes with ROCm 6.2 and later. " CAVEAT);
		return CW_BACKEND_LIMITED;
	}

	uint32_t version = major * 10000 + minor * 100;
	bool is_known = version >= RP_FIRST_VERSION && version < RP_VERSION_2;

	snprintf(text, capacity, "%d GPU%s, rocprofiler-sdk %u.%u.%u%s. " CAVEAT, nr_devices,
	         nr_devices == 1 ? "" : "s", major, minor, patch,
	         is_known ? "" : ", but Causeway knows only 0.4 to 1.x");
	return is_known ? CW_BACKEND_WORKS : CW_BACKEND_LIMITED;
}

/* Builds for the current device. Returns NULL or the cause of failure; the caller frees `*code`. */
static const char *compile(char **code)
{
	cw_hiprtcProgram program = NULL;
	size_t size = 0;
	cw_hiprtcResult status = hip.hiprtcCreateProgram(
		&program, "extern \"C\" __global__ void " CW_SELFTEST_KERNEL "() {}",
		"selftest.hip", 0, NULL, NULL);

	if (status)
		return hip.hiprtcGetErrorString(status);
	status = hip.hiprtcCompileProgram(program, 0, NULL);
	if (!status)
		status = hip.hiprtcGetCodeSize(program, &size);
	if (!status && (*code = malloc(size)))
		status = hip.hiprtcGetCode(program, *code);
	hip.hiprtcDestroyProgram(&program);
	if (status)
		return hip.hiprtcGetErrorString(status);
	return *code ? NULL : "out of memory";
}

static const char *launch(const char *code, unsigned nr_kernels)
{
	cw_hipModule_t module;
	cw_hipFunction_t kernel = NULL;
	void *no_arguments[] = { NULL };
	cw_hipError_t status = hip.hipModuleLoadData(&module, code);

	if (!status)
		status = hip.hipModuleGetFunction(&kernel, module, CW_SELFTEST_KERNEL);
	for (unsigned i = 0; !status && i < nr_kernels; i++)
		status = hip.hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, no_arguments,
		                                   NULL);
	if (!status)
		status = hip.hipDeviceSynchronize();
	return status ? hip.hipGetErrorString(status) : NULL;
}

const char *cw_backend_exercise(unsigned nr_kernels)
{
	const char *failure;
	char *code = NULL;

	if (!count_devices(&failure))
		return failure;
	if (!load_compiler())
		return "HIP's run-time compiler (libhiprtc.so) was not found";
	failure = compile(&code);
	if (!failure)
		failure = launch(code, nr_kernels);
	free(code);
	return failure;
}
