#include "sources/cuda/cupti_library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

struct cw_cupti cw_cupti;

/* The fields that we read are in the same places in both versions. */
static const char *const sonames[] = { "libcupti.so.13", "libcupti.so.12" };

static void *open_in(const char *folder, const char *subfolder, int flags)
{
	char path[4096];
	void *library = NULL;

	for (size_t i = 0; folder && !library && i < CW_COUNT(sonames); i++) {
		snprintf(path, sizeof(path), "%s%s%s", folder, subfolder, sonames[i]);
		library = dlopen(path, RTLD_LAZY | flags);
	}
	return library;
}

static void *open_cupti(void)
{
	const char *toolkits[] = { getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda" };
	/* A copy that the program has loaded comes first: two in one process do not work. */
	void *library = open_in("", "", RTLD_NOLOAD);

	if (!library)
		library = open_in("", "", 0);
	for (size_t i = 0; !library && i < CW_COUNT(toolkits); i++)
		if (!(library = open_in(toolkits[i], "/lib64/", 0)))
			library = open_in(toolkits[i], "/extras/CUPTI/lib64/", 0);
	return library;
}

const char *cw_cupti_load(void)
{
	void *library = open_cupti(), *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (driver) {
		cw_cupti.set_context =
			(__typeof__(cw_cupti.set_context))dlsym(driver, "cuCtxSetCurrent");
		cw_cupti.synchronize_context =
			(__typeof__(cw_cupti.synchronize_context))dlsym(driver, "cuCtxSynchronize");
	}
	if (!library)
		return "libcupti.so.13 and libcupti.so.12 were not found. Set CUDA_HOME, or add "
		       "CUPTI's folder to LD_LIBRARY_PATH";
#define RESOLVE(name)                                                     \
	if (!(cw_cupti.name = (__typeof__(name) *)dlsym(library, #name))) \
	return "this CUPTI lacks " #name
	CW_CUPTI_FUNCTIONS(RESOLVE);
	return NULL;
}

const char *cw_cuda_check(const char **path)
{
	const char *failure = cw_cupti_load();
	Dl_info library;

	if (!failure && dladdr((void *)cw_cupti.cuptiSubscribe, &library))
		*path = library.dli_fname;
	return failure;
}
