/* Finds ROCm's libraries the way that ROCm does. Shared with the loader. */
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define CW_ROCM_SDK_FILE "librocprofiler-sdk.so"

/* On the search path, else beside the library that has `neighbour` in it. May return NULL. */
static inline void *cw_rocm_open_near(const char *file, const void *neighbour, int flags)
{
	void *library = dlopen(file, flags);
	char path[PATH_MAX];
	Dl_info info;

	if (library || !dladdr(neighbour, &info) || !strchr(info.dli_fname, '/'))
		return library;
	snprintf(path, sizeof(path), "%.*s/%s",
	         (int)(strrchr(info.dli_fname, '/') - info.dli_fname), info.dli_fname, file);
	return dlopen(path, flags);
}
