#include "sources/cuda/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATH_BYTES 4096u
#define SPELL(name) #name
#define RESOLVE(table, name)                                                   \
	if (!((table).name = (__typeof__(name) *)dlsym(library, SPELL(name)))) \
	return "this version of CUDA lacks " SPELL(name)
#define RESOLVE_CUPTI(name) RESOLVE(cw_cupti, name)
#define RESOLVE_DRIVER(name) RESOLVE(cw_driver, name)

struct cw_cupti cw_cupti;
struct cw_driver cw_driver;

/* The fields that we read are in the same places in both versions. */
static const char *const sonames[] = { "libcupti.so.13", "libcupti.so.12" };

static void *open_in(const char *folder, const char *subfolder, int flags)
{
	char path[2 * PATH_BYTES];
	void *library = NULL;

	for (size_t i = 0; folder && !library && i < CW_COUNT(sonames); i++) {
		snprintf(path, sizeof(path), "%s%s%s", folder, subfolder, sonames[i]);
		library = dlopen(path, RTLD_LAZY | flags);
	}
	return library;
}

/* Finds where Python's packages are, by one of their libraries. */
static int find_packages(struct dl_phdr_info *module, size_t size, void *folder)
{
	const char *end = strstr(module->dlpi_name, "-packages/");

	return end && snprintf(folder, PATH_BYTES, "%.*s-packages/", (int)(end - module->dlpi_name),
	                       module->dlpi_name);
}

/* Triton, JAX and others bring a CUPTI in their wheels, and load it only to profile. */
static void *open_in_wheels(void)
{
	static const char *const places[] = { "nvidia/cu13/lib/", "nvidia/cuda_cupti/lib/",
		                              "triton/backends/nvidia/lib/cupti/" };
	char folder[PATH_BYTES];
	void *library = NULL;

	if (dl_iterate_phdr(find_packages, folder))
		for (size_t i = 0; !library && i < CW_COUNT(places); i++)
			library = open_in(folder, places[i], 0);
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
	return library ? library : open_in_wheels();
}

const char *cw_driver_load(void)
{
	void *library = dlopen("libcuda.so.1", RTLD_LAZY);

	if (!library)
		return "there is no NVIDIA driver here";
	CW_DRIVER_FUNCTIONS(RESOLVE_DRIVER);
	return NULL;
}

const char *cw_cupti_load(void)
{
	void *library = cw_cupti.library = open_cupti();

	if (!library)
		return "libcupti.so.13 and libcupti.so.12 were not found. Set CUDA_HOME, or add "
		       "CUPTI's folder to LD_LIBRARY_PATH";
	CW_CUPTI_FUNCTIONS(RESOLVE_CUPTI);
	return NULL;
}
