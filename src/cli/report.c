#include "analysis/stack_quality.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/mpi_team.h"
#include "cli/terminal.h"
#include "export/sections.h"
#include "trace/recording.h"

static int print_report(const struct cw_settings *settings, const struct cw_profile *profile,
                        struct cw_error *error)
{
	struct cw_report report = cw_terminal_report(settings, stdout);
	size_t nr_trees = CW_MAX(profile->groups.count, 1);
	struct cw_gpu_time gpu_time;
	cw_training_steps steps = { 0 };

	report.profile = profile;
	report.gpu_time = &gpu_time;
	report.steps = &steps;
	report.tree = settings->tree;
	report.lines = settings->lines;
	report.inlined = settings->inlined;
	report.max_rows = settings->top;
	report.span_trees = cw_alloc(nr_trees, sizeof(*report.span_trees));

	int result = cw_gpu_time_compute(&gpu_time, profile->selection, error);

	if (!result)
		result = cw_training_steps_find(&steps, profile->selection, error);
	if (!result && report.tree)
		result = cw_trees_of_spans(profile, !settings->json, report.span_trees, error);
	if (!result)
		result = cw_sections_compute(&report, error);
	if (!result)
		(settings->json ? cw_report_json : cw_report_text)(&report);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(error, "cannot write the report");
	for (size_t i = 0; i < nr_trees; i++)
		cw_vec_free(&report.span_trees[i]);
	free(report.span_trees);
	cw_vec_free(&steps);
	cw_gpu_time_free(&gpu_time);
	cw_sections_free(&report);
	return result;
}

/* The leader's part in this comes with the other sections. */
static void help_leader(const struct cw_profile *profile)
{
	struct cw_error told_by_leader;
	void *state = NULL;

	cw_mpi_section.compute(&state, profile, &told_by_leader);
	if (state)
		cw_mpi_section.free(state);
}

/* Closes the input. */
static int report_on(struct cw_opened_input *input, const struct cw_settings *settings,
                     struct cw_error *error)
{
	struct cw_profile profile;
	int result = 0;

	cw_profile_compute(&profile, &input->selection, settings->grouping);
	cw_note_poor_stacks(&input->trace, &profile.whole);
	if (cw_team_leads(input->trace.team))
		result = print_report(settings, &profile, error);
	else
		help_leader(&profile);
	cw_profile_free(&profile);
	cw_input_close(input);
	return result;
}

/* The folder of the recording that the leader sees, as a new string; NULL for any other input. */
static char *find_shared_input(struct cw_team *team, const struct cw_arguments *arguments)
{
	bool looks = cw_team_leads(team) && arguments->operands.count <= 1;
	char *newest = looks && !arguments->operands.count ? cw_trace_find_newest() : NULL;
	const char *path =
		looks && arguments->operands.count ? arguments->operands.items[0] : newest;
	cw_buf shared = { 0 };

	if (path && cw_recording_modified_ns(path))
		cw_buf_append(&shared, path, strlen(path) + 1);
	free(newest);
	cw_team_broadcast(team, &shared);
	if (!shared.count)
		cw_vec_free(&shared);
	return (char *)shared.items;
}

int cw_command_report(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_opened_input input;
	struct cw_error error;
	struct cw_team *team;

	if (!cw_mpi_team_join(&team))
		return 0;
	/* Open MPI gives its ranks a terminal, wherever its own output goes. */
	if (team && settings->colour == CW_COLOUR_AUTO)
		settings->colour = CW_COLOUR_NEVER;

	char *shared = team ? find_shared_input(team, arguments) : NULL;
	bool leads = cw_team_leads(team), has_work = shared || leads;
	int result = 0;

	if (has_work)
		result = shared ? cw_input_open_in_team(&input, team, shared, settings, &error)
		                : cw_input_open_operand(&input, arguments, settings, &error);
	free(shared);
	/* The others may be waiting for us. Leaving without a word to MPI ends them. */
	if (has_work && !result && report_on(&input, settings, &error))
		return cw_exit_with(&error);
	cw_mpi_team_leave(team);
	return result && leads ? cw_exit_with(&error) : 0;
}
