#include "cli/output_file.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "format/recording.h"

static bool is_recording(const char *path)
{
	char start[sizeof(CW_RECORDING_MAGIC)];

	cw_file_read_text(start, sizeof(start), "%s", path);
	return !strcmp(start, CW_RECORDING_MAGIC);
}

static FILE *open_draft(struct cw_output_file *file, const struct stat *old)
{
	/* Through a symbolic link, not over it. */
	if (!(file->target = realpath(file->name, NULL)))
		file->target = cw_strdup(file->name);
	file->draft = cw_format("%s.%d.part", file->target, getpid());

	int fd = old && access(file->target, W_OK)
	                 ? -1
	                 : open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	                        old ? old->st_mode & 0777 : 0666);

	return fd < 0 ? NULL : fdopen(fd, "w");
}

int cw_output_file_open(struct cw_output_file *file, const char *path, struct cw_error *error)
{
	struct stat status;
	bool exists = !stat(path, &status);

	*file = (struct cw_output_file){ .name = path };
	signal(SIGXFSZ, SIG_IGN);
	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		file->stream = stdout;
	else if (exists && !S_ISREG(status.st_mode))
		file->stream = fopen(path, "we");
	else if (exists && is_recording(path))
		return cw_fail(error, "%s is a recording; choose another file with -o", path);
	else
		file->stream = open_draft(file, exists ? &status : NULL);
	if (file->stream)
		return 0;

	int result = cw_fail_errno(error, "cannot write %s", path);

	free(file->target);
	free(file->draft);
	return result;
}

int cw_output_file_close(struct cw_output_file *file, int result, struct cw_error *error)
{
	bool failed = fflush(file->stream) || ferror(file->stream);

	failed |= fclose(file->stream) != 0;
	if (!result && (failed || (file->draft && rename(file->draft, file->target))))
		result = cw_fail_errno(error, "cannot write %s", file->name);
	if (result && file->draft)
		unlink(file->draft);
	free(file->target);
	free(file->draft);
	return result;
}
