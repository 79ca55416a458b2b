#include "cli/run.h"

#include "analysis/mpi_events.h"
#include "analysis/stack_quality.h"
#include "cli/commands.h"
#include "cli/dry_run.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "export/sections.h"
#include "recorder/hydra.h"
#include "recorder/job_folder.h"
#include "recorder/launch.h"

#define SUMMARY_COLUMNS 120u
/* A job's allocation should not idle while one rank reads more than this. */
#define MAX_SUMMARISED_JOB_BYTES (64u << 20)

static void summarise(const struct cw_settings *settings, struct cw_opened_input *input)
{
	struct cw_report report = cw_terminal_report(settings, stderr);
	struct cw_profile profile;
	struct cw_error error;

	cw_profile_compute(&profile, &input->selection, CW_BY_NOTHING);
	cw_note_poor_stacks(&input->trace, &profile.whole);
	report.profile = &profile;
	if (cw_sections_compute(&report, &error))
		cw_say("%s", error.message);
	if (!report.columns)
		report.columns = SUMMARY_COLUMNS;
	/* In one piece, so that the summaries of a job's ranks do not interleave. */
	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	cw_report_summary(&report);
	fflush(stderr);
	cw_sections_free(&report);
	cw_profile_free(&profile);
}

static bool has_used_mpi(const char *file)
{
	struct cw_trace trace;
	struct cw_error error;
	bool has_mpi = !cw_trace_open(&trace, file, &error) && cw_trace_has_mpi(&trace);

	cw_trace_close(&trace);
	return has_mpi;
}

/* Of a job's ranks only the last to finish speaks. All have started if MPI_Init() has returned. */
static bool should_read(const struct cw_settings *settings, const char *recording)
{
	struct cw_job job = cw_job_find();

	if (job.size < 2)
		return true;

	char *file = cw_job_file(recording, job.rank);
	bool is_last = cw_job_folder_leave(recording, &job, false) ||
	               (has_used_mpi(file) && cw_job_folder_leave(recording, &job, true));
	bool is_large = is_last && cw_job_folder_bytes(recording, &job) > MAX_SUMMARISED_JOB_BYTES;

	if (is_large && !settings->quiet)
		cw_say("recorded %d ranks. For where the time went, on as many ranks as you like: "
		       "mpirun causeway report %s",
		       job.size, recording);
	free(file);
	return is_last && !is_large;
}

void cw_run_read_recording(const struct cw_settings *settings, const char *recording)
{
	struct cw_opened_input input;
	struct cw_error error;

	if (cw_input_open(&input, recording, settings, &error)) {
		cw_exit_with(&error);
		return;
	}
	if (settings->quiet)
		cw_input_warn_of_losses(&input.trace);
	else
		summarise(settings, &input);
	cw_input_close(&input);
}

int cw_command_run(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_run_result result;
	struct cw_error error;

	if (cw_run_complete_options(settings, arguments, &error))
		return cw_exit_with(&error);
	if (settings->run.functions.is_dry_run)
		return cw_dry_run(settings, &error) ? cw_exit_with(&error) : 0;
	if ((settings->run.is_for_script ? cw_launch_for_script : cw_launch)(&settings->run,
	                                                                     &result, &error)) {
		cw_exit_with(&error);
		if (!settings->run.is_for_script)
			cw_hydra_abort_job(result.status);
		return result.status;
	}
	/* The summary is not worth the program's status. */
	cw_out_of_memory_status = result.status;
	if (settings->after_run)
		settings->after_run(result.recording);
	else if (should_read(settings, result.recording))
		cw_run_read_recording(settings, result.recording);
	if (result.fatal_signal)
		cw_hydra_die_of(result.fatal_signal);
	return result.status;
}
