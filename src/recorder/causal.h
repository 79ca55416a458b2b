/* Runs causal experiments on the whole process tree, and records each as it is finished. */
#pragma once

#include "recorder/recorder.h"

/* Before the program starts, since an end-to-end experiment begins with it. NULL on failure. */
struct cw_causal *cw_causal_new(struct cw_session *session, struct cw_error *error);
/* Returns when it next has something to do. */
uint64_t cw_causal_step(struct cw_recorder *recorder, uint64_t now_ns);
/* After the last drain. `ended_ns` is when the program ended. */
void cw_causal_finish(struct cw_recorder *recorder, uint64_t ended_ns);

/* The recorder's other parts tell it what they see, if `session.causal` is set. */

/* The thread's last stack has been sampled. */
void cw_causal_see_sample(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                          uint32_t weight);
void cw_causal_see_point(struct cw_recorder *recorder, uint32_t name, enum cw_point_kind kind,
                         uint64_t ns);
/* Whether spans may be progress points. */
bool cw_causal_wants_spans(const struct cw_recorder *recorder);
/* One end of a span. */
void cw_causal_see_span(struct cw_recorder *recorder, uint32_t name, bool ends, uint64_t ns);
/* A range or an operation. This one may be called in any run. */
void cw_causal_see_whole_span(struct cw_recorder *recorder, uint32_t name, uint64_t start_ns,
                              uint64_t end_ns);
