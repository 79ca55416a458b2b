#include "format/job.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"

#define MAX_ANCESTORS 32u

static const char *variable(char *const *envp, const char *name)
{
	size_t length = strlen(name);

	for (char *const *entry = envp; entry && *entry; entry++)
		if (**entry == *name && !strncmp(*entry, name, length) && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

/* -1 unless it is a number from 0 to INT32_MAX - 1. */
static int32_t number(char *const *envp, const char *name)
{
	const char *text = variable(envp, name);
	int64_t value = 0;

	if (!text || !*text)
		return -1;
	for (; *text >= '0' && *text <= '9' && value < INT32_MAX; text++)
		value = value * 10 + (*text - '0');
	return *text || value >= INT32_MAX ? -1 : (int32_t)value;
}

static bool find(char *const *envp, struct cw_job *job, enum cw_job_launcher launcher,
                 const char *rank, const char *size)
{
	*job = (struct cw_job){ launcher, number(envp, rank) };
	if (job->rank >= 0 && number(envp, size) > job->rank)
		job->size = number(envp, size);
	return job->rank >= 0;
}

/*
 * A batch script and an interactive shell have a task's variables, but are none. They have no step,
 * or one whose number is above any int.
 */
static bool is_slurm_task(char *const *envp)
{
	return !variable(envp, "SLURM_PTY_PORT") &&
	       (number(envp, "SLURM_STEP_ID") >= 0 || number(envp, "SLURM_STEPID") >= 0);
}

/* One launcher may start another, whose processes have the variables of both. */
struct cw_job cw_job_find_in(char *const *envp)
{
	const char *tasks =
		variable(envp, "SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS";
	struct cw_job job;

	if ((variable(envp, "TORCHELASTIC_RUN_ID") &&
	     find(envp, &job, CW_TORCHRUN, "RANK", "WORLD_SIZE")) ||
	    find(envp, &job, CW_OPEN_MPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE") ||
	    find(envp, &job, CW_PMI, "PMI_RANK", "PMI_SIZE") ||
	    find(envp, &job, CW_PMI, "PMIX_RANK", tasks) ||
	    find(envp, &job, CW_TORCHRUN, "RANK", "WORLD_SIZE") ||
	    (is_slurm_task(envp) && find(envp, &job, CW_SLURM, "SLURM_PROCID", tasks)))
		return job;
	return (struct cw_job){ .rank = -1 };
}

struct cw_job cw_job_find(void)
{
	return cw_job_find_in(environ);
}

bool cw_job_spans_hosts(char *const *envp)
{
	static const char *const local_sizes[] = { "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
		                                   "LOCAL_WORLD_SIZE", "PALS_LOCAL_SIZE" };
	struct cw_job job = cw_job_find_in(envp);

	for (size_t i = 0; i < CW_COUNT(local_sizes); i++)
		if (number(envp, local_sizes[i]) > 0)
			return number(envp, local_sizes[i]) < job.size;
	return job.size > 1 && number(envp, "SLURM_STEP_NUM_NODES") > 1;
}

static uint64_t mix(uint64_t hash, const char *text, size_t length)
{
	return cw_hash_u64(hash + cw_hash_bytes(text, length));
}

static uint64_t mix_variables(uint64_t hash, const char *const *names)
{
	for (; *names; names++) {
		const char *text = variable(environ, *names);

		hash = text ? mix(hash, text, strlen(text)) : cw_hash_u64(hash);
	}
	return hash;
}

/* Returns the size of what it read, after which come two NULs. */
static size_t read_process_file(long pid, const char *name, char *text, size_t capacity)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%ld/%s", pid, name);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 2);

	if (fd >= 0)
		close(fd);
	size = CW_MAX(size, 0);
	text[size] = text[size + 1] = 0;
	return (size_t)size;
}

/* MPICH's launcher names no job, but on every host its proxy is told where to call back. */
static uint64_t mix_hydra_port(uint64_t hash)
{
	char text[1024];
	long pid = getppid();

	for (unsigned i = 0; i < MAX_ANCESTORS && pid > 1; i++) {
		const char *end = text + read_process_file(pid, "cmdline", text, sizeof(text));

		for (const char *word = text; word < end; word += strlen(word) + 1)
			if (!strcmp(word, "--control-port")) {
				word += strlen(word) + 1;
				return mix(hash, word, strlen(word));
			}
		read_process_file(pid, "status", text, sizeof(text));

		const char *parent = strstr(text, "\nPPid:");

		pid = parent ? strtol(parent + strlen("\nPPid:"), NULL, 10) : 0;
	}
	return hash;
}

/* By default every torchrun job has one id and port. On one host, its folder tells it apart. */
static uint64_t mix_torchrun_folder(uint64_t hash, const struct cw_job *job)
{
	const char *path = variable(environ, "TORCHELASTIC_ERROR_FILE");
	const char *end = path ? strstr(path, "/attempt_") : NULL;

	return end && number(environ, "LOCAL_WORLD_SIZE") == job->size
	               ? mix(hash, path, (size_t)(end - path))
	               : hash;
}

uint64_t cw_job_identity(const struct cw_job *job)
{
	static const char *const torchrun[] = { "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT",
		                                "MASTER_ADDR",         "MASTER_PORT",
		                                "SLURM_JOB_ID",        NULL };
	static const char *const pmi[] = {
		"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
		"PMI_JOBID",      "PALS_APID",
		"FLUX_JOB_ID",    NULL
	};
	static const char *const slurm[] = { "SLURM_JOB_ID", "SLURM_JOBID", "SLURM_STEP_ID",
		                             "SLURM_STEPID", NULL };
	uint64_t hash = (uint64_t)job->size;

	if (job->launcher == CW_TORCHRUN)
		return mix_torchrun_folder(mix_variables(hash, torchrun), job);
	hash = mix_variables(hash, pmi);
	/* mpirun starts its helpers on other hosts as a step, to which its own host does not
	 * belong. */
	if (job->launcher == CW_OPEN_MPI)
		return hash;
	if (variable(environ, "MPI_LOCALRANKID"))
		return mix_hydra_port(hash);
	return mix_variables(hash, slurm);
}
