/* Checks the settings of a run, and turns them into the recorder's options. */
#include <limits.h>
#include <unistd.h>

#include "cli/events_option.h"
#include "cli/function_options.h"
#include "cli/install.h"
#include "cli/python_options.h"
#include "cli/run.h"
#include "format/plugins.h"

static int choose_capture(const char *text, struct cw_run_settings *run, struct cw_error *error)
{
	struct cw_interval instances;
	size_t length = cw_parse_instances(text, &instances);

	if (!length || !instances.first || instances.first > instances.last)
		return cw_fail(error, "--capture: expected REGION:N-M, counting from 1, not \"%s\"",
		               text);
	if (length >= sizeof(run->capture_name))
		return cw_fail(error, "--capture: the region's name may have at most %zu bytes",
		               sizeof(run->capture_name) - 1);
	if (run->no_regions)
		return cw_fail(error, "--capture needs regions, which --no-trace leaves out");
	memcpy(run->capture_name, text, length);
	run->capture_first = instances.first;
	run->capture_last = instances.last;
	return 0;
}

/* By absolute path, since the program may change its folder before it uses a GPU. */
static int add_tool(const char *name, struct cw_run_settings *run, struct cw_error *error)
{
	char path[PATH_MAX];
	size_t used = strlen(run->tools);

	if (!realpath(name, path) || access(path, R_OK))
		return cw_fail_errno(error, "--tool: cannot read %s", name);
	if (strchr(path, '\n'))
		return cw_fail(error, "--tool: the path of %s has a line break in it", name);
	if (used + strlen(path) + 1 >= sizeof(run->tools))
		return cw_fail(error,
		               "--tool: the tools' paths may have at most %zu bytes together",
		               sizeof(run->tools) - 1);
	stpcpy(stpcpy(run->tools + used, path), "\n");
	return 0;
}

static uint32_t plugins_of(uint32_t sources)
{
	struct cw_error unused;
	uint32_t plugins = 0;

	for (unsigned id = 0; id < CW_NR_PLUGINS; id++) {
		uint32_t source = 0;

		cw_parse_sources(NULL, cw_plugins[id].source, &source, &unused);
		plugins |= (uint32_t)(sources & source ? 1 : 0) << id;
	}
	return plugins;
}

int cw_run_complete_options(struct cw_settings *settings, const struct cw_arguments *arguments,
                            struct cw_error *error)
{
	struct cw_run_options *options = &settings->run;
	uint32_t dropped = settings->dropped_sources & ~settings->added_sources;

	if (!arguments->operands.count)
		return cw_fail(error, "%s needs a program, as in `causeway %s -- ./app`",
		               arguments->command_name, arguments->command_name);
	options->command = arguments->operands.items;
	options->library_folder = cw_library_folder();
	options->settings.drop_when_full = settings->on_full;
	options->settings.no_regions = dropped & CW_SOURCE_REGIONS;
	options->no_metrics = dropped & CW_SOURCE_METRICS;
	options->dropped_plugins = plugins_of(dropped);
	options->settings.no_openmp = dropped & CW_SOURCE_OPENMP;
	options->settings.no_mpi = dropped & CW_SOURCE_MPI;
	options->settings.traces_pthreads = settings->added_sources & CW_SOURCE_PTHREAD;
	options->settings.all_gpu_calls = settings->gpu_calls;
	if (dropped & CW_SOURCE_SAMPLER)
		options->settings.period_ns = 0;
	if (options->max_bytes && (options->keep.ns || options->keep.bytes))
		return cw_fail(error, "--max-size keeps the start of a run and --keep-last its "
		                      "end: give --keep-last a size instead");
	if (options->settings.wall && !options->settings.period_ns)
		return cw_fail(error, "--wall needs sampling, which is off");
	if (!settings->max_counters || settings->max_counters > CW_MAX_MAX_COUNTERS)
		return cw_fail(error, "--max-counters: expected 1 to %u", CW_MAX_MAX_COUNTERS);
	options->settings.max_counters = (uint32_t)settings->max_counters;
	if (options->settings.coverage)
		options->settings.plan_kind = CW_PLAN_COVERAGE;
	cw_vec_each(tool, &settings->tools)
		if (add_tool(*tool, &options->settings, error))
			return -EINVAL;
	if (cw_complete_python_options(settings, error) ||
	    cw_complete_function_options(settings, error) ||
	    (options->events && cw_choose_events(options->events, &options->settings, error)))
		return -EINVAL;
	return settings->capture ? choose_capture(settings->capture, &options->settings, error) : 0;
}
