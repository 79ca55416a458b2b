#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#include "format/plugins.h"
#include "runtime/loaded_elf.h"
#include "runtime/stream.h"
#include "sources/opencl/loader/plain.h"

static const struct cw_plugin *const plugin = &cw_plugins[CW_PLUGIN_OPENCL];

/* The plug-in is among the layers unless OpenCL is not to be traced. */
static void *open_plugin(void)
{
	const char *item = getenv(plugin->variable);
	char path[PATH_MAX];

	for (size_t length; item && *item; item += length + !!item[length]) {
		length = strcspn(item, ":");
		*(char *)mempcpy(path, item, CW_MIN(length, sizeof(path) - 1)) = 0;
		if (strstr(path, plugin->file))
			return dlopen(path, RTLD_LAZY);
	}
	return NULL;
}

static void library_starts(const struct link_map *map, bool is_late)
{
	/* One that takes layers must name their variable. */
	if (!strstr(map->l_name, plugin->library) ||
	    !cw_loaded_elf_symbol(map, "clGetPlatformIDs").start ||
	    cw_loaded_elf_has_text(map, plugin->variable))
		return;

	void *library = open_plugin();
	cw_wrapper_finder *find_wrapper = library ? dlsym(library, CW_CL_WRAPPER_FINDER) : NULL;

	if (!find_wrapper)
		dlerror();
	else if (!cw_exports_redirect(map, find_wrapper))
		cw_report_problem(true, "OpenCL's work is missing: this system does not let a "
		                        "library's tables be changed in memory");
}

const struct cw_source cw_opencl_loader_source = { .library_starts = library_starts };
