#include "recorder/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "format/recording.h"

#define MAX_PROGRAM_CHARS 64

static int make_numbered_folder(const char *program, struct cw_output *output)
{
	char *stem = cw_strndup(cw_text_basename(program), MAX_PROGRAM_CHARS);

	for (char *at = stem; *at; at++)
		if (!(*at >= '0' && *at <= '9') && !((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') &&
		    (at == stem || !strchr("+-.", *at)))
			*at = '_';
	for (unsigned number = 1;; number++) {
		output->folder = number == 1 ? cw_format("%s" CW_RECORDING_SUFFIX, stem)
		                             : cw_format("%s-%u" CW_RECORDING_SUFFIX, stem, number);

		int result = mkdir(output->folder, 0700);

		if (!result || errno != EEXIST) {
			free(stem);
			return result;
		}
		free(output->folder);
	}
}

static int check_old_file(int folder, const char *path, const char *name, struct cw_error *error)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW), result = 0;

	if (fd < 0 || !cw_text_ends_with(name, CW_RECORDING_FILE_SUFFIX))
		result = cw_fail(error,
		                 "%s already exists and is not a recording (it holds %s); choose "
		                 "another name with -o",
		                 path, name);
	else if (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK)
		result = cw_fail(error,
		                 "%s already exists and is still being recorded; choose another "
		                 "name with -o",
		                 path);
	if (fd >= 0)
		close(fd);
	return result;
}

/* An empty folder will do. A recording is removed only on request, and nothing else ever is. */
static int claim_existing(const char *path, bool overwrite, struct cw_error *error)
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
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		result = check_old_file(dirfd(folder), path, entry->d_name, error);
		nr_files++;
	}
	if (!result && nr_files && !overwrite)
		result = cw_fail(error,
		                 "%s already exists; choose another name with -o, or replace it "
		                 "with --force",
		                 path);
	rewinddir(folder);
	for (struct dirent *entry; !result && (entry = readdir(folder));)
		if (cw_text_ends_with(entry->d_name, CW_RECORDING_FILE_SUFFIX) &&
		    unlinkat(dirfd(folder), entry->d_name, 0))
			result = cw_fail_errno(error, "cannot replace %s", path);
	closedir(folder);
	return result;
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
		return claim_existing(output->folder, options->overwrite, error);
	return cw_fail_errno(error, "cannot create the recording %s (-o chooses another place)",
	                     output->folder);
}

int cw_output_create(const struct cw_run_options *options, struct cw_output *output,
                     struct cw_error *error)
{
	struct cw_file_header header = { .version = CW_RECORDING_VERSION,
		                         .header_bytes = sizeof(header) };

	*output = (struct cw_output){ .fd = -1 };
	memcpy(header.magic, CW_RECORDING_MAGIC, sizeof(header.magic));

	int result = make_folder(options, output, error);

	if (result)
		return result;
	/* One fixed name, so that of two runs that race for an empty folder only one gets it. */
	output->file = cw_format("%s/0" CW_RECORDING_FILE_SUFFIX, output->folder);
	output->fd = open(output->file, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	if (output->fd < 0 || cw_file_write(output->fd, &header, sizeof(header))) {
		result = cw_fail_errno(error, "cannot write the recording %s", output->folder);
		cw_output_remove(output);
		return result;
	}
	flock(output->fd, LOCK_EX);
	return 0;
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
