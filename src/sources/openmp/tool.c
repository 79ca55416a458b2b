#include "sources/openmp/tool.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/stream.h"
#include "sources/openmp/offload.h"
#include "sources/openmp/openmp.h"
#include "sources/openmp/runtimes.h"

#define START "ompt_start_tool"
#define TOOL_LIBRARIES "OMP_TOOL_LIBRARIES"

struct offer {
	unsigned version;
	const char *runtime;
	const void *caller;
	char taker[PATH_MAX];
};

/* A runtime's own definition only passes the call on, and ROCm's serves its profilers. */
static const struct link_map *find_linked_tool(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		if (cw_omp_symbol(map, START) && cw_omp_symbol(map, START) != ompt_start_tool &&
		    !cw_omp_symbol(map, "__kmpc_fork_call") &&
		    !strstr(map->l_name, "librocprofiler-sdk"))
			return map;
	return NULL;
}

/* Then the runtime loads Archer by itself. */
static bool has_thread_sanitizer(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		if (cw_omp_symbol(map, "__tsan_init"))
			return true;
	return false;
}

bool cw_ompt_may_have_rival(void)
{
	return find_linked_tool() || getenv(TOOL_LIBRARIES) || has_thread_sanitizer();
}

static struct cw_ompt_tool *offer_to_linked_tool(struct offer *offer)
{
	const struct link_map *map = find_linked_tool();
	cw_ompt_start *start = map ? cw_omp_symbol(map, START) : NULL;

	if (!start)
		return NULL;
	snprintf(offer->taker, sizeof(offer->taker), "%s",
	         *map->l_name ? map->l_name : "the executable");
	return start(offer->version, offer->runtime);
}

/* As the runtime's own dlopen() would, whose search path is not ours. */
static void *open_library(const struct offer *offer, const char *name)
{
	void *runtime, *library = NULL;
	Dl_serinfo size;

	if (strchr(name, '/') ||
	    !dladdr1(offer->caller, &(Dl_info){ 0 }, &runtime, RTLD_DL_LINKMAP) ||
	    dlinfo(runtime, RTLD_DI_SERINFOSIZE, &size))
		return dlopen(name, RTLD_LAZY);

	Dl_serinfo *search = memcpy(alloca(size.dls_size), &size, sizeof(size));
	const Dl_serpath *folders = search->dls_serpath;
	char path[2 * PATH_MAX];

	if (dlinfo(runtime, RTLD_DI_SERINFO, search))
		search->dls_cnt = 0;
	for (unsigned i = 0; !library && i < search->dls_cnt; i++) {
		snprintf(path, sizeof(path), "%s/%s", folders[i].dls_name, name);
		library = dlopen(path, RTLD_LAZY);
	}
	return library ? library : dlopen(name, RTLD_LAZY);
}

static struct cw_ompt_tool *offer_to_libraries(struct offer *offer, const char *list)
{
	struct cw_ompt_tool *tool = NULL;

	while (!tool && list && *(list += strspn(list, ":"))) {
		size_t length = strcspn(list, ":");

		snprintf(offer->taker, sizeof(offer->taker), "%.*s", (int)length, list);
		list += length;

		void *library = open_library(offer, offer->taker);
		cw_ompt_start *start = library ? (cw_ompt_start *)dlsym(library, START) : NULL;

		tool = start ? start(offer->version, offer->runtime) : NULL;
		if (library && !tool)
			dlclose(library);
		dlerror();
	}
	return tool;
}

static void report_rival(const struct offer *offer)
{
	char text[512];

	snprintf(text, sizeof(text),
	         "OpenMP events went to the program's own tool, in %.300s, since a runtime serves "
	         "only one. Run without it, or use --no-trace openmp",
	         offer->taker);
	cw_report_problem(true, text);
}

static int initialize(cw_ompt_lookup *lookup, int host_device, cw_ompt_data *data)
{
	cw_ompt_set_callback *set = lookup("ompt_set_callback");

	if (!set)
		return false;
	cw_ompt_follow_teams(set);
	cw_ompt_follow_tasks(set);
	cw_ompt_follow_offload(set);
	return true;
}

static void finalize(cw_ompt_data *data)
{
	cw_device_trace_stop_all();
}

/* Makes the offers that the runtime would have made, had we not been there. */
static struct cw_ompt_tool *choose_tool(struct offer *offer)
{
	static struct cw_ompt_tool ours = { initialize, finalize };
	struct cw_ompt_tool *tool = offer_to_linked_tool(offer);

	if (!cw_openmp_begin())
		return tool;
	cw_values_fact(CW_OPENMP_RUNTIME_FACT, offer->runtime ? offer->runtime : "");
	if (!tool)
		tool = offer_to_libraries(offer, getenv(TOOL_LIBRARIES));
	if (!tool && has_thread_sanitizer())
		tool = offer_to_libraries(offer, "libarcher.so");
	if (tool)
		report_rival(offer);
	return tool ? tool : &ours;
}

struct cw_ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
	/* A tool may pass the offer on to the next in line, which is this. */
	static CW_THREAD_LOCAL bool is_choosing;
	CW_KEEP_ERRNO;

	if (is_choosing)
		return NULL;
	is_choosing = true;

	struct cw_ompt_tool *tool =
		choose_tool(&(struct offer){ version, runtime, __builtin_return_address(0) });

	is_choosing = false;
	return tool;
}
