/* Finding the runtime from a library that must also load without it. */
#pragma once

#include <dlfcn.h>

#include "causeway/causeway.h"
#include "runtime/plugin.h"
#include "runtime/span_api.h"

struct cw_binding {
	const struct cw_api *regions;
	const struct cw_span_api *spans;
	const struct cw_plugin_api *plugin;
};

/* False if this process is not being recorded. */
static inline bool cw_binding_find(struct cw_binding *binding)
{
	const struct cw_plugin_api *plugin =
		getenv(CW_RUN_VARIABLE) ? dlsym(RTLD_DEFAULT, "cw_plugin_api") : NULL;

	if (!plugin || !plugin->is_recording())
		return false;
	binding->plugin = plugin;
	binding->spans = dlsym(RTLD_DEFAULT, "cw_span_api");
	binding->regions = dlsym(RTLD_DEFAULT, "cw_runtime_api");
	return true;
}

#define cw_binding_warn_once(binding, text)                      \
	do {                                                     \
		static _Atomic bool has_told;                    \
		if (!atomic_exchange(&has_told, true))           \
			(binding)->plugin->problem(false, text); \
	} while (0)
