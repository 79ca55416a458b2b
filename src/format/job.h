/* A process's place in a parallel job, as the job's launcher tells it. Allocates nothing. */
#pragma once

#include "base/compiler.h"

enum cw_job_launcher { CW_NO_LAUNCHER, CW_TORCHRUN, CW_OPEN_MPI, CW_PMI, CW_SLURM };

struct cw_job {
	enum cw_job_launcher launcher;
	int32_t rank; /* -1 outside a job */
	int32_t size; /* 0 if unknown */
};

struct cw_job cw_job_find(void);
struct cw_job cw_job_find_in(char *const *envp);
/* A hash that all ranks of the job agree on, and that other jobs lack if the launcher allows. */
uint64_t cw_job_identity(const struct cw_job *job);
/* Whether the launcher's variables say that some of the job's ranks are on another host. */
bool cw_job_spans_hosts(char *const *envp);
