#include "recorder/plugins.h"

#include <unistd.h>

#include "base/text.h"

static char *find_obstacle(const struct cw_plugin *plugin, const char *path)
{
	const char *theirs = getenv(plugin->variable);

	if (!plugin->list_end && theirs && *theirs && !cw_text_ends_with(theirs, plugin->file))
		return cw_format("another tool has set %s. Unset it", plugin->variable);
	if (plugin->rival && getenv(plugin->rival))
		return cw_format("another tool has set %s. Unset it", plugin->rival);
	if (access(path, R_OK))
		return cw_format(
			"this build lacks %s. Build again with the vendor's headers installed",
			plugin->file);
	return NULL;
}

void cw_plugins_find(struct cw_session *session)
{
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++) {
		if (session->options->dropped_plugins >> id & 1)
			continue;

		char *path =
			cw_format("%s/%s", session->options->library_folder, cw_plugins[id].file);

		session->plugins[id].obstacle = find_obstacle(&cw_plugins[id], path);
		if (session->plugins[id].obstacle)
			free(path);
		else
			session->plugins[id].path = path;
	}
}

void cw_plugins_set_variables(const struct cw_session *session)
{
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++) {
		const struct cw_plugin *plugin = &cw_plugins[id];
		const char *path = session->plugins[id].path, *theirs = getenv(plugin->variable);

		if (!path || (theirs && strstr(theirs, path)))
			continue;

		char *value = plugin->list_end && theirs && *theirs
		                      ? cw_format("%s%s%s%s", theirs,
		                                  cw_text_ends_with(theirs, ":") ? "" : ":", path,
		                                  plugin->list_end)
		                      : cw_strdup(path);

		setenv(plugin->variable, value, 1);
		free(value);
	}
}

void cw_plugins_note_module(struct cw_recorder *recorder, const char *path)
{
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++)
		if (cw_plugins[id].library &&
		    strstr(cw_text_basename(path), cw_plugins[id].library))
			recorder->totals.vendor_libraries |= 1u << id;
}

void cw_plugins_explain(struct cw_recorder *recorder)
{
	static const struct {
		enum cw_gpu_backend backend;
		const char *need;
	} needs[CW_NR_PLUGINS] = {
		[CW_PLUGIN_ROCM] = { CW_GPU_ROCM, "ROCm 6.2 or later, with rocprofiler-sdk" },
		[CW_PLUGIN_OPENCL] = { CW_GPU_OPENCL, "a usual loader, such as ocl-icd 2.3" },
	};
	const struct cw_totals *totals = &recorder->totals;

	for (unsigned id = 0; id < CW_NR_PLUGINS; id++) {
		const char *obstacle = recorder->session.plugins[id].obstacle;

		if (!(totals->vendor_libraries >> id & 1))
			continue;
		if (obstacle)
			cw_catalog_problem(&recorder->catalog, true,
			                   "%s was not recorded: %s, or use --no-trace %s",
			                   cw_plugins[id].subject, obstacle, cw_plugins[id].source);
		/* Many programs are linked with a library that they never call. */
		else if (recorder->session.plugins[id].path && needs[id].need &&
		         !(totals->started_backends >> needs[id].backend & 1))
			cw_catalog_problem(&recorder->catalog, false,
			                   "%s was loaded, but nothing was heard from it. If the "
			                   "program did use it, tracing needs %s",
			                   cw_plugins[id].library, needs[id].need);
	}
	if (*recorder->options->settings.tools && !totals->started_backends)
		cw_catalog_problem(
			&recorder->catalog, false,
			"--tool saw no GPU work: no process started CUDA, ROCm or OpenCL");
}
