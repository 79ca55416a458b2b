#include <strings.h>

#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output_file.h"
#include "cli/terminal.h"
#include "export/idle_report.h"
#include "export/timeline_report.h"

static void echo_to(FILE *out, struct cw_slice line)
{
	fputs("raw: ", out);
	cw_timeline_print_line(line, out);
	fputc('\n', out);
}

static void echo_to_stdout(struct cw_slice line)
{
	echo_to(stdout, line);
}

static void echo_to_stderr(struct cw_slice line)
{
	echo_to(stderr, line);
}

/* "GPU0" also picks "GPU0/rank1". */
static bool is_called(const struct cw_resource *resource, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(resource->name, name, length) && strchr("/", resource->name[length]);
}

static int choose_resources(const struct cw_timeline *timeline, const cw_text_vec *names,
                            bool *is_shown, struct cw_error *error)
{
	memset(is_shown, !names->count, timeline->resources.count);
	cw_vec_each(name, names) {
		bool exists = false;

		for (size_t i = 0; i < timeline->resources.count; i++)
			if (is_called(&timeline->resources.items[i], *name))
				exists = is_shown[i] = true;
		if (!exists)
			return cw_fail(
				error, "--resource: %s has none called \"%.200s\". Its first is %s",
				timeline->trace->path, *name, timeline->resources.items[0].name);
	}
	return 0;
}

static int write_gui_trace(const struct cw_timeline_report *report, const char *path,
                           struct cw_error *error)
{
	struct cw_output_file file;
	int result = cw_output_file_open(&file, path, error);

	return result ? result
	              : cw_output_file_close(&file, cw_timeline_chrome(report, file.stream, error),
	                                     error);
}

static void write_json(const struct cw_timeline_report *report, const struct cw_idle *idle)
{
	struct cw_json json = { .out = stdout, .break_depth = 4 };

	cw_json_open(&json, NULL, '{');
	cw_timeline_json(report, &json);
	cw_json_idle(&json, idle);
	cw_json_close(&json, '}');
}

static int print_text(const struct cw_timeline_report *report, const struct cw_idle *idle,
                      const struct cw_settings *settings, struct cw_error *error)
{
	struct cw_report style = cw_terminal_report(settings, stdout);
	int result = cw_timeline_print(report, stdout, error);

	style.max_rows = report->max_rows;
	if (!result && (idle->has_launches || idle->collectives.count))
		cw_print_idle(&style, idle);
	return result;
}

/* Within the region of interest, if one is asked for. */
static int explain_idle_time(struct cw_idle *idle, const struct cw_timeline *timeline,
                             struct cw_error *error)
{
	struct cw_selection part = *timeline->order.selection;

	if (timeline->start.kind)
		part.time.first = timeline->first.start_ns;
	if (timeline->stop.kind)
		part.time.last = timeline->first.start_ns + timeline->roi_ns;
	part.is_partial |= timeline->start.kind || timeline->stop.kind;
	return cw_idle_compute(idle, &part, error);
}

static void warn(const struct cw_timeline_report *report)
{
	const struct cw_timeline *timeline = report->timeline;

	cw_input_warn_of_losses(timeline->trace);
	cw_vec_each(resource, &timeline->resources)
		if (timeline->request->without_gaps && cw_timeline_shows(report, resource) &&
		    !resource->busy_ns)
			cw_say("%s is never busy from line %u on, so its shares are given as 0",
			       resource->name, timeline->first.line);
}

static bool is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

static int write_outputs(const struct cw_timeline_report *report, const struct cw_idle *idle,
                         const struct cw_settings *settings, struct cw_error *error)
{
	const char *gui_trace = settings->timeline.gui_trace;
	int result = gui_trace ? write_gui_trace(report, gui_trace, error) : 0;

	if (!result && settings->json)
		write_json(report, idle);
	else if (!result && !is_stdout(gui_trace))
		result = print_text(report, idle, settings, error);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(error, "cannot write the timeline");
	return result;
}

static int show(const struct cw_timeline *timeline, const struct cw_settings *settings, bool is_rpt,
                struct cw_error *error)
{
	const struct cw_timeline_settings *own = &settings->timeline;
	bool *is_shown = cw_alloc(timeline->resources.count, sizeof(*is_shown));
	bool says_more = !is_rpt && !timeline->trace->is_log && !own->resources.count;
	struct cw_timeline_report report = {
		timeline,        is_shown,  own->max_rows,
		own->text_trace, own->info, own->bandwidth || says_more
	};
	struct cw_idle idle = { 0 };
	int result = choose_resources(timeline, &own->resources, is_shown, error);

	if (!result && says_more && timeline->work.count)
		result = explain_idle_time(&idle, timeline, error);
	if (!result)
		result = write_outputs(&report, &idle, settings, error);
	if (!result)
		warn(&report);
	cw_idle_free(&idle);
	free(is_shown);
	return result;
}

static int read_and_show(struct cw_timeline *timeline, const struct cw_settings *settings,
                         const struct cw_arguments *arguments, struct cw_error *error)
{
	struct cw_opened_input input;
	int result = cw_input_open_operand(&input, arguments, settings, error);

	if (result)
		return result;
	if (input.trace.is_imported && input.trace.experiments.nr_runs)
		cw_trace_problem(&input.trace, false,
		                 "%s holds only causal experiments: see `causeway report`",
		                 input.trace.path);
	result = cw_timeline_compute(timeline, &input.selection, error);
	if (!result)
		result = show(timeline, settings, !strcmp(arguments->command_name, CW_RPT_NAME),
		              error);
	cw_input_close(&input);
	return result;
}

int cw_command_timeline(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_timeline_settings *own = &settings->timeline;
	struct cw_timeline timeline;
	struct cw_error error;

	own->request.with_text = own->text_trace && !own->hide_app_text && !settings->json;
	if (own->echo)
		settings->echo_record = settings->json || is_stdout(own->gui_trace)
		                                ? echo_to_stderr
		                                : echo_to_stdout;

	int result = cw_timeline_init(&timeline, &own->request, &error);

	if (!result && settings->json && is_stdout(own->gui_trace))
		result = cw_fail(&error,
		                 "--json and --gui_trace cannot both write to standard output");
	if (!result)
		result = read_and_show(&timeline, settings, arguments, &error);
	cw_timeline_free(&timeline);
	return result ? cw_exit_with(&error) : 0;
}
