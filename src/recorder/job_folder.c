#include "recorder/job_folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "format/recording.h"

#define IDENTITY_BYTES 16

struct entrant {
	const struct cw_job *job;
	uint64_t identity;
	bool overwrite;
	int marker;
};

char *cw_job_file(const char *folder, int32_t rank)
{
	return cw_format("%s/%d" CW_RECORDING_FILE_SUFFIX, folder, rank);
}

/* Whoever held the lock before us may have removed the file. */
static int lock_marker(const char *path)
{
	for (;;) {
		int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
		struct stat status;

		if (fd < 0 || flock(fd, LOCK_EX) || fstat(fd, &status) || status.st_nlink)
			return fd;
		close(fd);
	}
}

/* A file that is already there for this rank is from an earlier run that looked the same. */
static int enter(const struct entrant *entrant, struct cw_output *output, struct cw_error *error)
{
	char ours[IDENTITY_BYTES + 1], theirs[sizeof(ours)] = "";
	size_t length = (size_t)snprintf(ours, sizeof(ours), "%016" PRIx64, entrant->identity);
	bool is_ours =
		!cw_file_read_at(entrant->marker, theirs, length, 0) && !strcmp(ours, theirs);
	int result = 0;

	if (!is_ours || !access(output->file, F_OK))
		result = cw_output_claim(output->folder, entrant->overwrite,
		                         is_ours ? CW_CLAIM_FOR_RERUN : CW_CLAIM_FOR_JOB, error);
	if (!result && !is_ours && cw_file_write(entrant->marker, ours, length))
		result = cw_fail_errno(error, "cannot write the recording %s", output->folder);
	return result ? result : cw_output_open(output, error);
}

static int join(struct entrant *entrant, struct cw_output *output, struct cw_error *error)
{
	if (mkdir(output->folder, 0700) && errno != EEXIST)
		return cw_fail_errno(error,
		                     "cannot create the recording %s (-o chooses another place)",
		                     output->folder);

	char *path = cw_format("%s/" CW_JOB_MARKER, output->folder);
	int result;

	output->file = cw_job_file(output->folder, entrant->job->rank);
	entrant->marker = lock_marker(path);
	if (entrant->marker < 0) {
		result = errno == ENOTDIR
		                 ? cw_output_claim(output->folder, false, CW_CLAIM_FOR_JOB, error)
		                 : cw_fail_errno(error, "cannot record into %s", output->folder);
	} else {
		result = enter(entrant, output, error);
		if (!lseek(entrant->marker, 0, SEEK_END))
			unlink(path);
		close(entrant->marker);
	}
	free(path);
	return result;
}

/* After the job, since its ranks may run different programs. */
static char *default_stem(const struct entrant *entrant)
{
	const char *job = getenv("SLURM_JOB_ID");

	if (job && *job && !job[strspn(job, "0123456789")])
		return cw_format("job-%.20s", job);
	return cw_format("job-%06" PRIx64, entrant->identity >> 40);
}

int cw_job_folder_join(const struct cw_run_options *options, const struct cw_job *job,
                       struct cw_output *output, struct cw_error *error)
{
	struct entrant entrant = { job, cw_job_identity(job),
		                   options->overwrite && options->output };
	char *stem = default_stem(&entrant);
	int result = -EEXIST;

	for (unsigned number = 1; result == -EEXIST && (number == 1 || !options->output);
	     number++) {
		free(output->folder);
		free(output->file);
		output->file = NULL;
		output->folder =
			options->output ? cw_strdup(options->output) : cw_output_name(stem, number);
		result = join(&entrant, output, error);
		/* Any folder that is there and refuses us is someone else's. */
		if (result && !options->output && result != -ENOSPC && result != -EDQUOT &&
		    !access(output->folder, F_OK))
			result = -EEXIST;
	}
	free(stem);
	return result;
}

enum progress { ABSENT, RECORDING, FINISHED };

static enum progress progress_of(const char *folder, int32_t rank)
{
	char *path = cw_job_file(folder, rank);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	free(path);
	if (fd < 0)
		return ABSENT;

	/* It is locked before anything is written to it. */
	bool is_done = lseek(fd, 0, SEEK_END) > 0 &&
	               (!flock(fd, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK);

	close(fd);
	return is_done ? FINISHED : RECORDING;
}

/* For a job that a rank might yet join, whose marker must stay. True for the first caller. */
static bool sign_marker(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);

	if (fd < 0)
		return false;
	flock(fd, LOCK_EX);

	bool is_first = lseek(fd, 0, SEEK_END) == IDENTITY_BYTES && !cw_file_write(fd, "\n", 1);

	close(fd);
	return is_first;
}

bool cw_job_folder_leave(const char *folder, const struct cw_job *job, bool all_have_started)
{
	bool has_all = true;

	/* Each begins with its neighbour, so that most stop after a few. */
	for (int64_t step = 1; step < job->size; step++) {
		enum progress progress =
			progress_of(folder, (int32_t)((job->rank + step) % job->size));

		if (progress == RECORDING || (progress == ABSENT && !all_have_started))
			return false;
		has_all &= progress == FINISHED;
	}

	char *path = cw_format("%s/" CW_JOB_MARKER, folder);
	bool is_last = has_all ? !unlink(path) : sign_marker(path);

	free(path);
	return is_last;
}

uint64_t cw_job_folder_bytes(const char *folder, const struct cw_job *job)
{
	uint64_t bytes = 0;

	for (int32_t rank = 0; rank < job->size; rank++) {
		char *path = cw_job_file(folder, rank);
		struct stat status;

		bytes += stat(path, &status) ? 0 : (uint64_t)status.st_size;
		free(path);
	}
	return bytes;
}
