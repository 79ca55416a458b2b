#include "outputs/files.h"

#include "settings/path_keys.h"
#include "settings/settings.h"

void cw_files_fail(struct cw_files *files, const struct cw_error *error)
{
	cw_say("%s", error->message);
	files->has_failed = true;
}

FILE *cw_files_open(struct cw_files *files, char *path)
{
	struct cw_error error;

	if (cw_make_folders_for(path, &error) || cw_output_file_open(&files->file, path, &error)) {
		cw_files_fail(files, &error);
		free(path);
		return NULL;
	}
	files->path = path;
	return files->file.stream;
}

void cw_files_close(struct cw_files *files, int result, const struct cw_error *error)
{
	struct cw_error own;

	if (cw_output_file_close(&files->file, result, &own)) {
		cw_files_fail(files, result ? error : &own);
		free(files->path);
		return;
	}
	if (CW_NUMBER(VERBOSE) >= 0)
		cw_say("Outputting '%s'", files->path);
	cw_vec_push(&files->written, files->path);
}
