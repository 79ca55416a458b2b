/* The plug-ins that a vendor's library loads by itself, when a variable names them. */
#pragma once

enum cw_plugin_id {
	CW_PLUGIN_CUDA,
	CW_PLUGIN_NVTX,
	CW_PLUGIN_ROCM,
	CW_PLUGIN_ROCM_LOADER,
	CW_PLUGIN_OPENCL,
	CW_PLUGIN_KOKKOS,
	CW_NR_PLUGINS
};

struct cw_plugin {
	const char *source, *file, *variable;
	const char *list_end; /* what follows a list of several; NULL if the variable takes one */
	const char *library;  /* a part of the file name of the vendor's library, or NULL */
	const char *subject;  /* what it records */
	const char *rival;    /* a variable that may not be set along with ours, or NULL */
};

extern const struct cw_plugin cw_plugins[CW_NR_PLUGINS];
