/* Offering the GPU plug-ins to the program, and saying so where one was needed and did not run. */
#pragma once

#include "recorder/recorder.h"

/* Fills in the session's plug-ins. */
void cw_plugins_find(struct cw_session *session);
/* In the process that is about to become the program. */
void cw_plugins_set_variables(const struct cw_session *session);
void cw_plugins_note_module(struct cw_recorder *recorder, const char *path);
/* At the end of the run. */
void cw_plugins_explain(struct cw_recorder *recorder);
