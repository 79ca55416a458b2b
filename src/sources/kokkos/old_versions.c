#include "sources/kokkos/old_versions.h"

#include <stdlib.h>

#include "format/plugins.h"
#include "runtime/loaded_elf.h"

/* Kokkos::initialize(const InitializationSettings &), which came with the new variable. */
#define SINCE_3_7 "_ZN6Kokkos10initializeERKNS_22InitializationSettingsE"

static char *getenv_for_kokkos(const char *name)
{
	const struct cw_plugin *plugin = &cw_plugins[CW_PLUGIN_KOKKOS];
	char *value = getenv(name),
	     *ours = value || strcmp(name, plugin->rival) != 0 ? NULL : getenv(plugin->variable);

	return ours && strstr(ours, plugin->file) ? ours : value;
}

static void *choose(const char *name)
{
	return strcmp(name, "getenv") ? NULL : (void *)getenv_for_kokkos;
}

static void module_added(const struct link_map *map, struct cw_address_range code, const char *path)
{
	if (strstr(path, "kokkoscore") && !cw_loaded_elf_symbol(map, SINCE_3_7).start)
		cw_loaded_elf_redirect(map, choose);
}

const struct cw_source cw_old_kokkos_source = { .module_added = module_added };
