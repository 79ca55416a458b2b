#include "outputs/recording_place.h"

#include <stdio.h>
#include <unistd.h>

#include "format/recording.h"
#include "recorder/output.h"
#include "settings/path_keys.h"
#include "settings/settings.h"

char *cw_recording_place(void)
{
	struct cw_path_keys own = cw_path_keys;

	if (own.size > 1)
		cw_path_keys.rank = cw_path_keys.pid = 0;

	char *path = cw_output_path(own.tag, own.size > 1 ? -1 : own.pid, CW_RECORDING_SUFFIX);

	cw_path_keys = own;
	return path;
}

char *cw_recording_move(const char *from)
{
	char *to = cw_output_path(cw_path_keys.tag, CW_IS_ON(USE_PID) ? cw_path_keys.pid : -1,
	                          CW_RECORDING_SUFFIX);
	char *old = cw_strdup(from);
	struct cw_error error;

	if (!strcmp(from, to) || cw_make_folders_for(to, &error) ||
	    (!access(to, F_OK) && cw_output_claim(to, true, CW_CLAIM_ALONE, &error)) ||
	    rename(from, to)) {
		free(to);
		return old;
	}
	/* Folders that were named after the wrong pid are empty now. */
	for (char *slash; (slash = strrchr(old, '/')) && (*slash = 0, !rmdir(old));)
		continue;
	free(old);
	return to;
}
