/*
 * One recording for all ranks of a job. While the job runs, a hidden file in the folder names it,
 * and its lock lets one rank at a time come in.
 */
#pragma once

#include "format/job.h"
#include "recorder/output.h"

#define CW_JOB_MARKER ".job"

int cw_job_folder_join(const struct cw_run_options *options, const struct cw_job *job,
                       struct cw_output *output, struct cw_error *error);
/*
 * True for the one rank that finishes last, without waiting for any. With `all_have_started`, ranks
 * that have no file are taken to run without Causeway.
 */
bool cw_job_folder_leave(const char *folder, const struct cw_job *job, bool all_have_started);
uint64_t cw_job_folder_bytes(const char *folder, const struct cw_job *job);
/* A new string. */
char *cw_job_file(const char *folder, int32_t rank);
