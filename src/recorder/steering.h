/* Serves `causeway ctl`, a request at a time, in steps that are short enough for draining to go on.
 */
#pragma once

#include "recorder/recorder.h"

/* Also puts its address into the catalog. */
struct cw_steering *cw_steering_new(struct cw_recorder *recorder);
/* Readable when someone calls; -1 if nobody can. */
int cw_steering_descriptor(const struct cw_steering *steering);
/* `ended_ns` is when the program ended, or 0. */
void cw_steering_serve(struct cw_steering *steering, bool has_caller, uint64_t ended_ns);
/* When it next needs a turn. */
uint64_t cw_steering_due_ns(const struct cw_steering *steering);
/* Whether the run was stopped at that time, or the process paused and not started since. */
bool cw_steering_was_off(const struct cw_recorder *recorder, const struct cw_task_process *process,
                         uint64_t ns);
