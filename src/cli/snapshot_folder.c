#include "cli/snapshot_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/segments.h"
#include "recorder/output.h"

#define COPY_BYTES (1u << 20)

/* A new string. */
static char *without_ending(const char *path, const char *ending)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;

	char *bare = cw_strndup(path, length);

	if (cw_text_ends_with(bare, ending))
		bare[length - strlen(ending)] = 0;
	return bare;
}

static int cannot_write(const struct cw_snapshot_folder *folder, struct cw_error *error)
{
	return cw_fail_errno(error, "cannot write the snapshot %s%s (-o chooses another place)",
	                     folder->name, folder->is_numbered ? CW_RECORDING_SUFFIX : "");
}

int cw_snapshot_folder_begin(struct cw_snapshot_folder *folder, const char *recording,
                             const struct cw_run_options *options, struct cw_error *error)
{
	/* "." and ".." have no name to build on. */
	char *whole = cw_text_ends_with(recording, ".") ? realpath(recording, NULL) : NULL;
	char *stem = without_ending(whole ? whole : recording, CW_RECORDING_SUFFIX);

	*folder = (struct cw_snapshot_folder){ .is_numbered = !options->output,
		                               .overwrite = options->overwrite };
	folder->name = options->output ? without_ending(options->output, "")
	                               : cw_format("%s-snapshot", stem);
	free(stem);
	free(whole);

	const char *base = cw_text_basename(folder->name);
	char *draft = cw_format("%.*s.snapshot-XXXXXX", (int)(base - folder->name), folder->name);

	if (!(folder->draft = mkdtemp(draft))) {
		int result = cannot_write(folder, error);

		free(draft);
		return result;
	}
	return 0;
}

int cw_snapshot_folder_append(const struct cw_snapshot_folder *folder, const char *file,
                              uint64_t segment, int fd, uint64_t size, struct cw_error *error)
{
	char *name = cw_segment_path(cw_text_basename(file), segment);
	char *path = cw_format("%s/%s", folder->draft, name), *bytes = cw_alloc(COPY_BYTES, 1);
	int copy = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	int result = copy < 0 ? cannot_write(folder, error) : 0;

	for (uint64_t at = 0; !result && at < size; at += COPY_BYTES) {
		size_t length = CW_MIN(size - at, COPY_BYTES);

		if (cw_file_read_at(fd, bytes, length, at))
			result = cw_fail_errno(error, "cannot read %s", file);
		else if (cw_file_write(copy, bytes, length))
			result = cannot_write(folder, error);
	}
	if (copy >= 0 && close(copy) && !result)
		result = cannot_write(folder, error);
	free(bytes);
	free(path);
	free(name);
	return result;
}

/* A segment that is gone has been dropped meanwhile, which readers will say. */
static int copy_whole(const struct cw_snapshot_folder *folder, const char *file, uint64_t segment,
                      struct cw_error *error)
{
	char *path = cw_segment_path(file, segment);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	int result = fd >= 0   ? cw_snapshot_folder_append(folder, file, segment, fd,
	                                                   (uint64_t)lseek(fd, 0, SEEK_END), error)
	             : segment ? 0
	                       : cw_fail_errno(error, "cannot read %s", path);

	if (fd >= 0)
		close(fd);
	free(path);
	return result;
}

int cw_snapshot_folder_copy(const struct cw_snapshot_folder *folder, const char *file,
                            struct cw_error *error)
{
	const char *name = cw_text_basename(file);
	char *place = cw_format("%.*s.", (int)(name - file), file);
	size_t length = strcspn(name, ".");
	DIR *siblings = opendir(place);
	int result = 0;

	for (struct dirent *entry; !result && siblings && (entry = readdir(siblings));) {
		if (!cw_is_segment_name(entry->d_name) ||
		    strncmp(entry->d_name, name, length) != 0 || entry->d_name[length] != '-')
			continue;

		uint64_t segment = strtoull(entry->d_name + length + 1, NULL, 10);

		result = segment ? copy_whole(folder, file, segment, error) : 0;
	}
	if (siblings)
		closedir(siblings);
	free(place);
	return result ? result : copy_whole(folder, file, 0, error);
}

/* Makes an empty folder, which a rename may replace, under the first name that is free. */
static int take_number(struct cw_snapshot_folder *folder, struct cw_error *error)
{
	for (unsigned number = 1;; number++) {
		char *name = cw_output_name(folder->name, number);

		if (!mkdir(name, 0700)) {
			free(folder->name);
			folder->name = name;
			folder->is_numbered = false;
			return 0;
		}
		free(name);
		if (errno != EEXIST)
			return cannot_write(folder, error);
	}
}

int cw_snapshot_folder_finish(struct cw_snapshot_folder *folder, struct cw_error *error)
{
	int result = folder->is_numbered          ? take_number(folder, error)
	             : access(folder->name, F_OK) ? 0
	                                          : cw_output_claim(folder->name, folder->overwrite,
	                                                            CW_CLAIM_ALONE, error);

	if (!result && rename(folder->draft, folder->name))
		result = cannot_write(folder, error);
	if (!result) {
		free(folder->draft);
		folder->draft = NULL;
	}
	return result;
}

void cw_snapshot_folder_free(struct cw_snapshot_folder *folder)
{
	struct cw_error unused;

	if (folder->draft && !cw_output_claim(folder->draft, true, CW_CLAIM_ALONE, &unused))
		rmdir(folder->draft);
	free(folder->draft);
	free(folder->name);
}
