/* What a recording's folder holds, without opening the recording. */
#include <dirent.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "trace/recording.h"

static int is_recorder_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' &&
	       cw_text_ends_with(entry->d_name, CW_RECORDING_FILE_SUFFIX);
}

int cw_recording_list_files(const char *folder, cw_text_vec *paths)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_recorder_file, versionsort);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		cw_vec_push(paths,
		            cw_format("%s%s%s", folder, cw_text_ends_with(folder, "/") ? "" : "/",
		                      entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return 0;
}

uint64_t cw_recording_modified_ns(const char *path)
{
	cw_text_vec paths = { 0 };
	uint64_t newest_ns = 0;
	struct stat status;
	char start[sizeof(CW_RECORDING_MAGIC)];

	cw_recording_list_files(path, &paths);
	cw_vec_each(file, &paths)
		if (!stat(*file, &status) &&
		    !cw_file_read_text(start, sizeof(start), "%s", *file) &&
		    !strcmp(start, CW_RECORDING_MAGIC))
			newest_ns = CW_MAX(newest_ns, cw_timespec_ns(status.st_mtim) | 1);
	cw_text_vec_free(&paths);
	return newest_ns;
}
