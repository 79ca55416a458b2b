/* The recorder as whoever starts it sees it. */
#pragma once

#include "recorder/recorder.h"

struct cw_recorder_process {
	pid_t pid; /* negative if it could not start */
	int fd;    /* takes struct cw_launcher_news */
};

/* The runtime's path, as a new string; NULL if it, or what the options need, cannot be used. */
char *cw_check_machine(const struct cw_run_options *options, struct cw_error *error);
/* Sets the variables by which a program is recorded. */
void cw_set_run_variables(const struct cw_session *session, const char *runtime);

/* Says so if it fails. */
struct cw_recorder_process cw_recorder_start(struct cw_session *session);
/* Passes its next message on to the user. False once it has finished or died. */
bool cw_recorder_hear(const struct cw_session *session, int fd);
