/* Recognising an input. */
#include <dirent.h>

#include "trace/recording.h"

int cw_trace_open(struct cw_trace *trace, const char *path, struct cw_error *error)
{
	cw_trace_init(trace, path);
	return cw_recording_open(trace, error);
}

char *cw_trace_find_newest(void)
{
	DIR *folder = opendir(".");
	uint64_t newest_ns = 0;
	char *newest = NULL;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		uint64_t ns = entry->d_name[0] == '.' ? 0 : cw_recording_modified_ns(entry->d_name);

		if (ns > newest_ns) {
			free(newest);
			newest = cw_strdup(entry->d_name);
			newest_ns = ns;
		}
	}
	if (folder)
		closedir(folder);
	return newest;
}
