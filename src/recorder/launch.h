/* Runs a program under a recorder. */
#pragma once

#include "base/error.h"
#include "recorder/options.h"

struct cw_run_result {
	int status;       /* as a shell would give it, even on failure: 2, 126 or 127 */
	int fatal_signal; /* or 0 */
	char *recording;
};

/*
 * Returns when the recording is finished. Fails only if the program never ran. Closes every
 * descriptor but stderr once it does, so that the program's pipes end when it ends them.
 */
int cw_launch(const struct cw_run_options *options, struct cw_run_result *result,
              struct cw_error *error);
/*
 * The same for a script that is our parent. It is given its variables on stdout, and sees this
 * process end at once: an orphan goes on, and returns from here.
 */
int cw_launch_for_script(const struct cw_run_options *options, struct cw_run_result *result,
                         struct cw_error *error);
