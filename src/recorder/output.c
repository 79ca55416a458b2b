#include "recorder/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "format/segments.h"
#include "recorder/job_folder.h"

#define MAX_PROGRAM_CHARS 64

char *cw_output_name(const char *stem, unsigned number)
{
	return number == 1 ? cw_format("%s" CW_RECORDING_SUFFIX, stem)
	                   : cw_format("%s-%u" CW_RECORDING_SUFFIX, stem, number);
}

static int make_numbered_folder(const char *program, struct cw_output *output)
{
	char *stem = cw_strndup(cw_text_basename(program), MAX_PROGRAM_CHARS);

	for (char *at = stem; *at; at++)
		if (!(*at >= '0' && *at <= '9') && !((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') &&
		    (at == stem || !strchr("+-.", *at)))
			*at = '_';
	for (unsigned number = 1;; number++) {
		output->folder = cw_output_name(stem, number);

		int result = mkdir(output->folder, 0700);

		if (!result || errno != EEXIST) {
			free(stem);
			return result;
		}
		free(output->folder);
	}
}

char *cw_output_reserve(const char *program)
{
	struct cw_output output;

	if (!make_numbered_folder(program, &output))
		return output.folder;
	free(output.folder);
	return NULL;
}

enum old_file { IGNORED, FOREIGN, LIVE, FINISHED };

/* A flight recorder's segment lives as long as the file that it belongs to. */
static enum old_file classify_segment(DIR *folder, const char *name)
{
	char *owner = cw_format("%.*s" CW_RECORDING_FILE_SUFFIX, (int)strcspn(name, "-"), name);
	int fd = openat(dirfd(folder), owner, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	bool is_live = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	free(owner);
	return is_live ? LIVE : FINISHED;
}

static enum old_file classify(DIR *folder, const char *name, enum cw_output_claim claim)
{
	bool is_marker = !strcmp(name, CW_JOB_MARKER);

	if (!strcmp(name, ".") || !strcmp(name, "..") || (is_marker && claim >= CW_CLAIM_FOR_JOB))
		return IGNORED;
	if (cw_is_segment_name(name))
		return classify_segment(folder, name);

	int fd = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	enum old_file kind = FINISHED;

	if (fd < 0 || !(is_marker || cw_text_ends_with(name, CW_RECORDING_FILE_SUFFIX)))
		kind = FOREIGN;
	else if (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK)
		kind = LIVE;
	if (fd >= 0)
		close(fd);
	return kind;
}

int cw_output_claim(const char *path, bool overwrite, enum cw_output_claim claim,
                    struct cw_error *error)
{
	DIR *folder = opendir(path);
	size_t nr_files = 0;
	int result = 0;

	if (!folder && errno == ENOTDIR)
		return cw_fail(
			error,
			"%s already exists and is not a recording; choose another name with -o",
			path);
	if (!folder)
		return cw_fail_errno(error, "cannot record into %s", path);
	for (struct dirent *entry; !result && (entry = readdir(folder));) {
		enum old_file kind = classify(folder, entry->d_name, claim);

		if (kind == FOREIGN)
			result = cw_fail(error,
			                 "%s already exists and is not a recording (it holds %s); "
			                 "choose another name with -o",
			                 path, entry->d_name);
		else if (kind == LIVE && claim != CW_CLAIM_FOR_RERUN)
			result = cw_fail(error,
			                 "%s already exists and is still being recorded; choose "
			                 "another name with -o",
			                 path);
		nr_files += kind != IGNORED;
	}
	if (claim == CW_CLAIM_TO_ADD) {
		closedir(folder);
		return result;
	}
	if (!result && nr_files && !overwrite)
		result = cw_fail(error,
		                 "%s already exists; choose another name with -o, or replace it "
		                 "with --force",
		                 path);
	rewinddir(folder);
	for (struct dirent *entry; !result && (entry = readdir(folder));)
		if (classify(folder, entry->d_name, claim) == FINISHED &&
		    unlinkat(dirfd(folder), entry->d_name, 0))
			result = cw_fail_errno(error, "cannot replace %s", path);
	closedir(folder);
	return result;
}

static bool adds(const struct cw_run_options *options)
{
	return options->causal && !options->overwrite;
}

static int make_folder(const struct cw_run_options *options, struct cw_output *output,
                       struct cw_error *error)
{
	if (options->output) {
		output->folder = cw_strdup(options->output);
		output->made_folder = !mkdir(output->folder, 0700);
	} else {
		output->made_folder = !make_numbered_folder(options->command[0], output);
	}
	if (output->made_folder)
		return 0;
	if (errno == EEXIST)
		return cw_output_claim(output->folder, options->overwrite,
		                       adds(options) ? CW_CLAIM_TO_ADD : CW_CLAIM_ALONE, error);
	return cw_fail_errno(error, "cannot create the recording %s (-o chooses another place)",
	                     output->folder);
}

int cw_output_begin_file(int folder_fd, const char *name)
{
	struct cw_file_header header = { .version = CW_RECORDING_VERSION,
		                         .header_bytes = sizeof(header) };
	int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);

	if (fd < 0)
		return -1;
	memcpy(header.magic, CW_RECORDING_MAGIC, sizeof(header.magic));
	flock(fd, LOCK_EX);

	int result = cw_file_write(fd, &header, sizeof(header));

	if (!result)
		return fd;
	unlinkat(folder_fd, name, 0);
	close(fd);
	errno = -result;
	return -1;
}

int cw_output_open(struct cw_output *output, struct cw_error *error)
{
	output->fd = cw_output_begin_file(AT_FDCWD, output->file);
	if (output->fd >= 0)
		return 0;

	int result = cw_fail_errno(error, "cannot write the recording %s", output->folder);

	cw_output_remove(output);
	return result;
}

int cw_output_create(const struct cw_run_options *options, struct cw_output *output,
                     struct cw_error *error)
{
	struct cw_job job = cw_job_find();

	*output = (struct cw_output){ .fd = -1 };
	if (job.size > 1)
		return cw_job_folder_join(options, &job, output, error);

	int result = make_folder(options, output, error);

	if (result)
		return result;
	/* One fixed name, so that of two runs that race for an empty folder only one gets it. */
	output->file = cw_job_file(output->folder, 0);
	for (int32_t number = 1; adds(options) && !access(output->file, F_OK); number++) {
		free(output->file);
		output->file = cw_job_file(output->folder, number);
	}
	return cw_output_open(output, error);
}

void cw_output_remove(struct cw_output *output)
{
	if (output->fd >= 0) {
		unlink(output->file);
		close(output->fd);
	}
	if (output->made_folder)
		rmdir(output->folder);
	output->fd = -1;
}
